/* Several recordings in a row. Each changes its process for good, and so gets a new one. */
#ifndef OP_LIVE_REPEAT_H
#define OP_LIVE_REPEAT_H

#include <stdint.h>

#include "libop/base/error.h"

struct op_repetition {
	uint32_t wanted;
	/* Called in a child, which exits with the result. `run` counts from 0. */
	int (*once)(void *context, uint32_t run);
	void *context;

	uint32_t made;
	int status; /* of the last, as a shell gives it */
};

/* Make the runs, passing signals on, until one fails or this process is told to end. */
OP_MUST_CHECK struct op_error *op_repeat(struct op_repetition *repetition);

#endif
