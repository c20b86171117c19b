/* When the recorder wakes. Each waking costs CPU time, but a deep stack has to be read at once. */
#ifndef OP_LIVE_PACE_H
#define OP_LIVE_PACE_H

#include "daemon/live/sampler.h"
#include "daemon/pipeline/pipeline.h"

/* Ask the scheduler to run this thread on time. It takes no privilege, and no more CPU. */
void op_pace_wake_promptly(void);

/* When to read the rings next, in a run that began at `start`. */
uint64_t op_pace_next_reading(const struct op_progress *progress, const struct op_sampler *sampler,
			      uint64_t start, uint64_t now);

#endif
