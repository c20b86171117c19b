/* The perf events of one recording, and their rings. */
#ifndef OP_LIVE_SAMPLER_H
#define OP_LIVE_SAMPLER_H

#include "daemon/live/events.h"
#include "daemon/live/rings.h"
#include "libop/session/model.h"

struct op_sampler_descriptor {
	int fd;
	uint32_t event;
};

/* A zeroed one is closed. */
struct op_sampler {
	op_event_spec_vec events;
	struct op_cpus cpus;
	struct op_rings rings;
	struct op_perf_layout layout; /* its events match `events` */
	OP_VEC(struct op_sampler_descriptor) descriptors;
	enum op_scope scope;
	bool may_burst; /* only clocks are sure to keep to their rate */
	uint32_t stack_window;
	uint64_t sample_interval; /* of the busiest event on one CPU, as far as that can be known */
	uint64_t ring_time;	  /* how long a ring takes to fill, likewise */
};

/*
 * Choose how to sample `events`, or with none the best clock, and map the rings. Nothing is sampled
 * yet. Close it even after a failure.
 */
OP_MUST_CHECK struct op_error *op_sampler_open(struct op_sampler *sampler, enum op_scope scope,
					       const op_event_spec_vec *events, uint64_t frequency,
					       bool call_graphs);
void op_sampler_close(struct op_sampler *sampler);

/*
 * Add something to sample. `target` is by scope: a child that is yet to exec, and is sampled from
 * then on; a thread, which may have gone; a cgroup's descriptor; or unused.
 */
OP_MUST_CHECK struct op_error *op_sampler_attach(struct op_sampler *sampler, int target);

void op_sampler_set_enabled(const struct op_sampler *sampler, bool enabled);

/* How an event is sampled, with no ids or counts. It points into `sampler`. */
struct op_sampling op_sampler_describe(const struct op_sampler *sampler, uint32_t event);

struct op_event_totals {
	uint64_t enabled_ns, running_ns;
	uint64_t lost; /* 0 before Linux 6.0 */
};

/* Summed over all CPUs and tasks, ended ones included. */
struct op_event_totals op_sampler_totals(const struct op_sampler *sampler, uint32_t event);

#endif
