#include "daemon/live/totals.h"

#include <sys/param.h>

static uint64_t take_rest(uint64_t *given, uint64_t total)
{
	uint64_t rest = total - MIN(total, *given);

	*given += rest;
	return rest;
}

uint64_t op_totals_take_events(struct op_totals *given, const struct op_sampler *sampler,
			       struct op_sampling *samplings, uint64_t reported)
{
	uint64_t lost = 0;

	for (uint32_t i = 0; i < sampler->events.count; i++) {
		struct op_event_totals totals = op_sampler_totals(sampler, i);

		samplings[i].enabled_ns =
			take_rest(&given->events[i].enabled_ns, totals.enabled_ns);
		samplings[i].running_ns =
			take_rest(&given->events[i].running_ns, totals.running_ns);
		lost += totals.lost;
	}
	given->lost += reported;
	return lost - MIN(lost, given->lost);
}

/* How the time divides is an estimate, which may move either way. Its sum only grows. */
void op_totals_take_cpu_time(struct op_totals *given, struct op_target *target,
			     const struct op_cpu_time *reaped, struct op_run *run)
{
	struct op_cpu_time used = op_target_cpu_time(target, given->events[0].enabled_ns, reaped);
	struct op_cpu_time *before = &given->cpu;
	uint64_t sum_before = before->user_ns + before->system_ns;
	uint64_t sum = take_rest(&sum_before, used.user_ns + used.system_ns);

	run->system_ns =
		take_rest(&before->system_ns, MIN(used.system_ns, before->system_ns + sum));
	run->user_ns = sum - run->system_ns;
	before->user_ns += run->user_ns;
	run->has_cpu_time = true;
}
