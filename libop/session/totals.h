/* Adding up a sample file's counts while it is read. Private to libop/session. */
#ifndef OP_SESSION_TOTALS_H
#define OP_SESSION_TOTALS_H

#include "libop/session/reader.h"

/* A zeroed one is empty. */
struct op_totals {
	OP_VEC(uint32_t) kinds; /* by thread: the first of those whose counts add up with its own */
	uint32_t cpu_mask;	/* all ones if CPUs stay apart, else 0 */
	/*
	 * A hash table of 1 more than a count's place, or 0. A map would hold each key twice, and
	 * the look-ups of a huge session's flat report would take three times as long.
	 */
	OP_VEC(uint32_t) slots;
};

/* `detail` is one of the totals. The session's tasks must have been checked. */
OP_MUST_CHECK struct op_error *op_totals_init(struct op_totals *totals,
					      const struct op_session *session,
					      enum op_session_detail detail);
void op_totals_free(struct op_totals *totals);

/* Add `counts`, whose threads are valid, to `file`. One file is finished before the next starts. */
OP_MUST_CHECK struct op_error *op_totals_add(struct op_totals *totals, struct op_sample_file *file,
					     const struct op_count *counts, size_t count);

#endif
