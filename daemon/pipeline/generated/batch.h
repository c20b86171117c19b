/* The synthetic image that a process's sampled methods go into, until it is full. */
#ifndef OP_GENERATED_BATCH_H
#define OP_GENERATED_BATCH_H

#include "daemon/pipeline/generated/method.h"
#include "daemon/pipeline/namer.h"
#include "libjit/convert/synthetic.h"

/* Set the first three, and zero the rest. */
struct op_batch {
	struct op_modules *modules;
	struct op_namer *namer;
	struct op_writer *writer;
	struct op_synthetic *image;
	struct op_module *module;
	bool has_changed;
};

/* Begin an image, for the code of `program`. `seed` tells it from those of other recordings. */
OP_MUST_CHECK struct op_error *op_batch_begin(struct op_batch *batch, const char *program,
					      uint16_t machine, uint64_t seed);

/* Add a method and its symbol. An image that is full after this is stored and ended. */
OP_MUST_CHECK struct op_error *op_batch_add(struct op_batch *batch,
					    const struct op_code_event *method,
					    struct op_placement *placement);

/* Hand the writer the image as it is now, if that is news. */
OP_MUST_CHECK struct op_error *op_batch_store(struct op_batch *batch);
void op_batch_end(struct op_batch *batch);

#endif
