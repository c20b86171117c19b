/* In place of the journal: prints what the marker routines tell, as pt_list does. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include "libop/journal/mark.h"

bool op_trace_wants_marks(void)
{
	return true;
}

void op_trace_mark(enum op_mark_kind kind, uint64_t value)
{
	int saved = errno;

	printf("%c%" PRIx64 " ", "ibcwsl"[kind], value);
	errno = saved;
}

void op_trace_close(void)
{
}
