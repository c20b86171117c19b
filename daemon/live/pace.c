#include "daemon/live/pace.h"

#include <sched.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "libop/base/clock.h"

/*
 * A waking costs as much as several samples. But files are opened when their mapping's record is
 * read, and the first stacks to outgrow their window are truncated until then.
 */
#define CALM_SLEEP (20 * OP_MILLISECOND)
#define ALERT_SLEEP (4 * OP_MILLISECOND)
#define ALERT_MEMORY (200 * OP_MILLISECOND)
/* A stack that has outgrown its window is likely to do so again. */
#define LONG_ALERT_MEMORY (10 * OP_SECOND)
/* For this long after that, each sample is read as soon as it is taken. */
#define URGENT_MEMORY (500 * OP_MILLISECOND)
#define SAMPLE_DELAY (30 * OP_MICROSECOND)
#define SHORT_SLICE (500 * OP_MICROSECOND)

/* The first version of the kernel's struct sched_attr, whose header clashes with glibc's. */
struct scheduling {
	uint32_t size, policy;
	uint64_t flags;
	int32_t nice;
	uint32_t priority;
	uint64_t runtime, deadline, period;
};

void op_pace_wake_promptly(void)
{
	struct scheduling scheduling = { 0 };

	prctl(PR_SET_TIMERSLACK, OP_MICROSECOND);
	/* From Linux 6.12, a task that asks for short slices goes first when it wakes. */
	if (syscall(SYS_sched_getattr, 0, &scheduling, sizeof(scheduling), 0) ||
	    scheduling.policy != SCHED_OTHER)
		return;
	scheduling.runtime = SHORT_SLICE;
	syscall(SYS_sched_setattr, 0, &scheduling, 0);
}

uint64_t op_pace_next_reading(const struct op_progress *progress, const struct op_sampler *sampler,
			      uint64_t start, uint64_t now)
{
	bool is_calm = now > MAX(progress->last_perishable_at, start) + ALERT_MEMORY &&
		       now > progress->last_urgent_at + LONG_ALERT_MEMORY;
	uint64_t latest = now + MIN(is_calm ? CALM_SLEEP : ALERT_SLEEP, sampler->ring_time / 4);
	uint64_t urgent_at = progress->last_urgent_at + SAMPLE_DELAY;
	uint64_t interval = sampler->sample_interval;

	if (now > urgent_at + URGENT_MEMORY + interval)
		return latest;
	/*
	 * A thread that keeps running is sampled at even intervals, so wake just after the next. A
	 * timer spares the workload the interrupt that the kernel would send from its CPU.
	 */
	uint64_t intervals = now > urgent_at ? (now - urgent_at) / interval + 1 : 1;
	return MIN(urgent_at + intervals * interval, latest);
}
