/* The synthetic images that a process's sampled methods go into, each until it is full. */
#ifndef OP_GENERATED_BATCH_H
#define OP_GENERATED_BATCH_H

#include "daemon/pipeline/generated/method.h"
#include "daemon/pipeline/namer.h"
#include "libjit/convert/synthetic.h"

struct op_batch {
	const char *label; /* interned */
	struct op_synthetic *image;
	struct op_module *module;
	bool has_changed;
};

/* Set the first three, and zero the rest. */
struct op_batches {
	struct op_modules *modules;
	struct op_namer *namer;
	struct op_writer *writer;
	OP_VEC(struct op_batch) open; /* one for each label, the oldest first */
};

struct op_batch_origin {
	const char *program;
	const char *engine; /* as the runtime names it, or NULL */
	uint16_t machine;
	uint64_t seed; /* tells an image from those of other recordings */
};

/* Add a method and its symbol. An image that is full after this is stored and ended. */
OP_MUST_CHECK struct op_error *op_batches_add(struct op_batches *batches,
					      struct op_batch_origin origin,
					      const struct op_code_event *method,
					      struct op_placement *placement);

/* Hand the writer the images as they are now, where that is news. */
OP_MUST_CHECK struct op_error *op_batches_store(struct op_batches *batches);
void op_batches_end(struct op_batches *batches);

#endif
