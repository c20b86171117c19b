/* Putting counters on tasks that run already. */
#ifndef OP_COUNTING_TASKS_H
#define OP_COUNTING_TASKS_H

#include "daemon/live/counting/counters.h"
#include "daemon/live/target.h"

/*
 * Attach to the request's threads, or to its processes and their descendants. The processes go in
 * `target->watched`.
 */
OP_MUST_CHECK struct op_error *op_count_tasks_attach(struct op_counters *counters,
						     struct op_target *target);

#endif
