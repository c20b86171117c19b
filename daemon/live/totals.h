/* The kernel counts from the start of a recording. Each session of a series gets its own part. */
#ifndef OP_LIVE_TOTALS_H
#define OP_LIVE_TOTALS_H

#include "daemon/live/target.h"

/* What earlier sessions have been given. A zeroed one is nothing. */
struct op_totals {
	struct op_event_totals events[OP_EVENTS_MAX];
	struct op_cpu_time cpu;
	uint64_t lost;
};

/*
 * Set the times of `samplings`. `reported` is how many lost records the session has heard of.
 * Returns how many more there were.
 */
uint64_t op_totals_take_events(struct op_totals *given, const struct op_sampler *sampler,
			       struct op_sampling *samplings, uint64_t reported);

/* After that, set the CPU time of `run`. `reaped` is as for op_target_cpu_time(). */
void op_totals_take_cpu_time(struct op_totals *given, struct op_target *target,
			     const struct op_cpu_time *reaped, struct op_run *run);

#endif
