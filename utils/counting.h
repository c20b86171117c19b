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

/* How many of processes, threads, and CPUs (all, some, or a cgroup's share) it names. */
int op_count_order_targets(const struct op_count_order *order);

/* Count, and print. `status` is as for the `run` of a command. */
OP_MUST_CHECK struct op_error *op_count_order_run(struct op_count_order *order, int *status);

#endif
