/* What `opsis count` and ocount do, once their options are read. */
#ifndef OP_UTILS_COUNTING_H
#define OP_UTILS_COUNTING_H

#include "utils/command.h"
#include "utils/format/counts.h"

struct op_count_order {
	struct op_count_request request; /* but for its scope */
	bool system_wide;
	char *cgroup;
	char *output; /* a path, or NULL */
	const struct op_count_layout *layout;
	struct op_count_page page; /* for notes, which may be added beforehand */
};

void op_count_order_free(struct op_count_order *order);

/* The options that both commands have, under different names. */
enum {
	OP_COUNT_OPTION_EVENTS = 1,
	OP_COUNT_OPTION_PIDS,
	OP_COUNT_OPTION_TIDS,
	OP_COUNT_OPTION_CPUS,
	OP_COUNT_OPTION_SYSTEM,
	OP_COUNT_OPTION_PER_THREAD,
	OP_COUNT_OPTION_PER_CPU,
	OP_COUNT_OPTION_OUTPUT,
	OP_FIRST_OPTION_AFTER_COUNT,
};

/* Take one of those. Any other is ignored. */
OP_MUST_CHECK struct op_error *op_count_order_take(struct op_count_order *order, int option,
						   const char *value);

/* How many of processes, threads, and CPUs (all, some, or a cgroup's share) it names. */
int op_count_order_targets(const struct op_count_order *order);

/* Count, and print. `status` is as for the `run` of a command. */
OP_MUST_CHECK struct op_error *op_count_order_run(struct op_count_order *order, int *status);

#endif
