/* The perf events of one count. */
#ifndef OP_COUNTING_COUNTERS_H
#define OP_COUNTING_COUNTERS_H

#include "daemon/live/counting/request.h"
#include "daemon/live/counting/total.h"
#include "daemon/live/cpus.h"

/* What is told apart: a thread, a CPU, both, or all there is. */
struct op_count_part {
	uint32_t tid, cpu; /* or OP_NONE */
	char thread_name[16];
};

struct op_counter {
	int fd;
	uint32_t part;
	uint32_t event; /* OP_NONE for the yardstick of the counters after it */
	struct op_reading last;
};

/* A zeroed one is closed. */
struct op_counters {
	const struct op_count_request *request;
	struct op_cpus cpus;
	bool is_bound; /* each counter is for one CPU */
	bool kernel_refused;
	OP_VEC(struct op_counter) all;
	OP_VEC(struct op_count_part) parts;
	OP_VEC(struct op_total) totals; /* for each part in turn, one for each event */
};

/* It borrows `request`. Close it even after a failure. */
OP_MUST_CHECK struct op_error *op_counters_open(struct op_counters *counters,
						const struct op_count_request *request);
void op_counters_close(struct op_counters *counters);

/*
 * Add something to count. `target` is by scope: a child that is yet to exec, and is counted from
 * then on; a thread; a cgroup's descriptor; or unused. Errors: OP_ENOTFOUND if the thread has gone,
 * OP_EREFUSED, OP_EUNSUPPORTED. Nothing is added then.
 */
OP_MUST_CHECK struct op_error *op_counters_attach(struct op_counters *counters, int target);
void op_counters_detach_all(struct op_counters *counters);

void op_counters_enable(const struct op_counters *counters);

/* Set `totals` to what was counted since the last reading. */
OP_MUST_CHECK struct op_error *op_counters_read(struct op_counters *counters);

#endif
