#include "libpp/unsampled.h"

#include <inttypes.h>
#include <sys/param.h>

#include "libop/base/clock.h"

#define NOTABLE_PERCENT 5.0
/* The kernel divides CPU time into user and system by timer ticks, so only roughly. */
#define ROUGH_PERCENT 15.0
#define ROUGH_TIME (50 * OP_MILLISECOND)

enum {
	NOTABLE_PERIODS = 10
}; /* a shortfall of fewer samples is rounding */

struct account {
	uint64_t cpu, sampled, period;
	uint64_t excluded; /* in a mode that was not sampled, as the kernel reckons it */
	bool kernel_refused;
};

/* Only a clock, or cycles at a frequency, takes samples in step with CPU time. */
static bool account_for(const struct op_session *session, const struct op_sampling *sampling,
			struct account *account)
{
	const struct op_event *event = &session->events.at[sampling->event];
	const struct op_run *run = &session->runs.at[sampling->run];
	bool is_clock = !strcmp(event->unit, OP_UNIT_NANOSECONDS);

	if (!run->has_cpu_time || sampling->running_ns < sampling->enabled_ns ||
	    !(is_clock || (sampling->frequency && !strncmp(event->name, "cycles", 6))))
		return false;
	account->period = sampling->frequency ? OP_SECOND / sampling->frequency : sampling->period;
	account->cpu += run->user_ns + run->system_ns;
	account->sampled += is_clock ? sampling->weight : sampling->samples * account->period;
	account->excluded +=
		(sampling->user ? 0 : run->user_ns) + (sampling->kernel ? 0 : run->system_ns);
	account->kernel_refused |= sampling->kernel_refused;
	return true;
}

static bool is_notable(const struct account *account, uint64_t ns)
{
	return ns >= NOTABLE_PERIODS * account->period &&
	       op_percent(ns, account->cpu) >= NOTABLE_PERCENT;
}

static struct op_error *note_time(struct op_assessment *assessment, const struct account *account,
				  uint64_t ns, const char *cause)
{
	OP_TRY_ALLOC(cause);
	if (!is_notable(account, ns))
		return NULL;
	return OP_NOTE(assessment, "%.2f s of CPU time (%.0f%%) %s", op_ns_seconds(ns),
		       op_percent(ns, account->cpu), cause);
}

static struct op_error *note_survivors(struct op_assessment *assessment,
				       const struct op_session *session)
{
	op_vec_each(quality, &session->qualities) {
		const struct op_run *run = &session->runs.at[quality->id];

		/* After a loss, they may only be those whose exit was not seen. */
		if (run->scope == OP_SCOPE_COMMAND && run->has_exit_status &&
		    quality->running_tasks && !quality->lost)
			return OP_NOTE(assessment, "the command left tasks running, and the "
						   "recording ended with it; record those with -p");
	}
	return NULL;
}

struct op_error *op_note_unsampled_time(struct op_assessment *assessment,
					const struct op_session *session,
					const struct op_quality *sum)
{
	struct account account = { 0 };
	uint32_t accounted_run = OP_NONE;

	OP_TRY(note_survivors(assessment, session));
	op_vec_each(sampling, &session->samplings) {
		if (sampling->run != accounted_run && account_for(session, sampling, &account))
			accounted_run = sampling->run;
	}
	uint64_t missing =
		account.cpu -
		MIN(account.cpu, account.sampled + (sum->lost + sum->paused) * account.period);
	uint64_t excluded = MIN(account.excluded, missing), rest = missing - excluded;

	if (account.kernel_refused)
		OP_TRY(note_time(assessment, &account, excluded,
				 "was in the kernel, which takes privilege to sample; record as "
				 "root, or after 'sudo sysctl kernel.perf_event_paranoid=1'"));
	/* Each task leaves up to a period unsampled on each CPU that it ran on. */
	if (2 * sum->tasks * account.period >= rest)
		return note_time(assessment, &account, rest,
				 op_pool_printf(&assessment->text,
						"was not sampled: tasks were short beside the "
						"sampling period (%" PRIu64 " ran, and %" PRIu64
						" had a sample); %s",
						sum->tasks, sum->tasks - sum->unsampled_tasks,
						op_rate_advice(session, true)));
	if (rest < ROUGH_TIME || op_percent(rest, account.cpu) < ROUGH_PERCENT)
		return NULL;
	return note_time(assessment, &account, rest,
			 "was not sampled, perhaps in a setuid program, which the kernel stops "
			 "following; record that as root, with -p or --cgroup");
}
