/* perf_event_open, and the true cause when it is refused. */
#ifndef OP_LIVE_PERF_OPEN_H
#define OP_LIVE_PERF_OPEN_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>

#include "daemon/live/cpus.h"
#include "daemon/live/events.h"

/* A descriptor that closes on exec, or -1 and errno. */
int op_perf_open(struct perf_event_attr *attr, int pid, int cpu, unsigned long flags);

/* A disabled event that counts nothing and needs no privilege, on the recording's clock. */
struct perf_event_attr op_perf_dummy(void);

/* Whether such an event can be opened on this process. If not, errno says why. */
bool op_perf_can_open(struct perf_event_attr attr, int cpu);

/* `attr`, made to measure `event`. Where that leaves the kernel's part open, `attr` decides. */
struct perf_event_attr op_perf_attr_of(struct perf_event_attr attr,
				       const struct op_event_spec *event);

/* `attr`, for that CPU's kind of core. */
struct perf_event_attr op_perf_attr_on(struct perf_event_attr attr, const struct op_cpu *cpu);

/*
 * Whether every kind of core counts cycles, or with `to_sample` also interrupts on them. If the
 * kernel does not know kinds by their types, it clears those in `cpus`.
 */
bool op_perf_find_counters(struct op_cpus *cpus, bool to_sample);

struct op_refusal {
	int cause;	   /* errno */
	const char *event; /* NULL if nothing can be opened at all */
	bool is_hardware, in_kernel;
	bool whole_cpus;
	uint32_t pid;	  /* another process, or 0 */
	bool is_counting; /* and not sampling */

	/* Facts of the machine: */
	long paranoid;
	bool filtered; /* by seccomp */
	bool privileged;
	unsigned long descriptor_limit;
};

/* What failed and why, with the smallest fix. */
OP_MUST_CHECK struct op_error *op_refusal_explain(const struct op_refusal *refusal);

/* The same, once it has filled in the facts of this machine. */
OP_MUST_CHECK struct op_error *op_refusal_examine(struct op_refusal refusal);

#endif
