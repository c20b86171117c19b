/* pt_list PERF_DATA: prints each marker in it, as the initial of its kind and its value. */
#include <inttypes.h>
#include <stdio.h>

#include "libimport/pt/perf_data.h"
#include "libimport/pt/records.h"

static struct op_error *print(void *context, const struct op_record *record)
{
	if (record->kind == OP_RECORD_MARK)
		printf("%c%" PRIx64 " ", "ibcwsl"[record->mark.kind], record -> mark.value);
	return NULL;
}

int main(int count, char **words)
{
	OP_AUTO_CLEAR(op_pt_trace_free) struct op_pt_trace trace = { words[1] };

	return !op_succeeded(op_pt_perf_data_read(&trace)
				     ?: op_pt_records_each(&trace, print, NULL));
}
