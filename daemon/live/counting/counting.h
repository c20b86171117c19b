/* One count, from its start to its last round. It takes over the process's signals. */
#ifndef OP_COUNTING_COUNTING_H
#define OP_COUNTING_COUNTING_H

#include "daemon/live/counting/counters.h"
#include "daemon/live/procfs.h"

/* An interval, or with none the whole count. It lasts until the next round. */
struct op_count_round {
	const struct op_counters *counters;
	size_t number;	       /* from 0 */
	struct op_range times; /* since the start */
	bool is_last;
	/* Once a command that is itself what is counted has ended: */
	bool has_cpu_time;
	struct op_cpu_time used;
	int fatal_signal; /* that ended any command, or 0 */
};

struct op_counting;

/* Make everything ready. It borrows `request`, which has some events. The command has not run. */
OP_MUST_CHECK struct op_error *op_counting_open(const struct op_count_request *request,
						struct op_counting **counting);
void op_counting_close(struct op_counting *counting);
OP_DEFINE_AUTO(struct op_counting *, op_counting_close);

/* Start the counters and the command, if any. */
OP_MUST_CHECK struct op_error *op_counting_start(struct op_counting *counting);

/* Wait for the end of the next round. */
OP_MUST_CHECK struct op_error *op_counting_next(struct op_counting *counting,
						struct op_count_round *round);

/* Stop counting, wait for the command, and return its status as a shell gives it; else 0. */
int op_counting_finish(struct op_counting *counting);

#endif
