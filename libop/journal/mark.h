// SPDX-License-Identifier: MIT
/* What the marker routines tell, by whichever way it is captured. */
#ifndef OP_JOURNAL_MARK_H
#define OP_JOURNAL_MARK_H

#include <stdbool.h>
#include <stdint.h>

enum op_mark_kind {
	OP_MARK_INDEX,	 /* an even one begins region index / 2, and an odd one ends it */
	OP_MARK_BYTE,	 /* one that is no part of a counter's value */
	OP_MARK_COUNTER, /* a counter's value */
	OP_MARK_WRITE,	 /* the payload of __itt_pt_write */
	OP_MARK_SLOW,	 /* the region that has just ended passed its threshold */
	OP_MARK_LOST, /* this many of the thread's marks, or 1 if nobody knows, are missing here */
	OP_MARK_KINDS,
};

/* Whether `opsis record --markers` started this program. It reads the environment. */
bool op_trace_wants_marks(void);

/* Add one to the calling thread's trace. It leaves errno alone. */
void op_trace_mark(enum op_mark_kind kind, uint64_t value);

/* For a library that is being unloaded: let go of the file. Later marks do nothing. */
void op_trace_close(void);

#endif
