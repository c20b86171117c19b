/*
 * Keeps the rings drained. The recorder takes records whenever it is free; while it is held up by
 * a slow disk or a large image, a second thread moves them into the queue.
 */
#ifndef OP_LIVE_COLLECTOR_H
#define OP_LIVE_COLLECTOR_H

#include "daemon/live/sampler.h"

struct op_collector;

/* Rings besides the sampler's, which may fill in a few milliseconds. A zeroed one is none. */
struct op_collector_source {
	void *context;
	struct op_error *(*drain)(void *context, struct op_queue *queue); /* from either thread */
};

/* From here on, attach nothing more to `sampler`. */
OP_MUST_CHECK struct op_error *op_collector_start(struct op_sampler *sampler,
						  struct op_collector_source other,
						  struct op_collector **collector);
void op_collector_stop(struct op_collector *collector);

/* Add a record from another source. */
OP_MUST_CHECK struct op_error *op_collector_push(struct op_collector *collector,
						 const struct op_record *record);

/* Move all records up to now into `due`, in order of time. */
OP_MUST_CHECK struct op_error *op_collector_take(struct op_collector *collector,
						 struct op_queue *due);

#endif
