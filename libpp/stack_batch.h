/*
 * Adding up what is on many stacks, where a sample counts once however often recursion repeats it.
 * Stacks share their outer frames, so they are joined in a tree, a batch at a time: a frame then
 * costs once in a batch, and the tree stays small. Private to libpp.
 */
#ifndef OP_PP_STACK_BATCH_H
#define OP_PP_STACK_BATCH_H

#include "libop/session/reader.h"
#include "libpp/call_tree.h"

struct op_batched_stack {
	uint32_t batch; /* 1 more than the last that it was in */
	uint32_t node;
};

struct op_labelled_stack {
	uint32_t stack, label;
};

/* Set the first four, and zero the rest. */
struct op_stack_batch {
	const struct op_session *session;
	void *context;
	/* What the innermost call of a stack or an ending counts for, or OP_NONE. Leaves come
	 * first. */
	struct op_error *(*label)(void *context, uint32_t stack, uint32_t *label);
	/* Gets each batch: a tree with one root, whose functions are labels. */
	struct op_error *(*take)(void *context, const struct op_call_tree *tree);

	struct op_call_tree tree;
	uint32_t number;
	OP_VEC(struct op_batched_stack) stacks;
	OP_VEC(struct op_labelled_stack) unplaced;
};

OP_MUST_CHECK struct op_error *op_stack_batch_add(struct op_stack_batch *batch, uint32_t stack,
						  struct op_cost cost);
/* Hand over what is left. Labels are then asked for anew. */
OP_MUST_CHECK struct op_error *op_stack_batch_flush(struct op_stack_batch *batch);
void op_stack_batch_free(struct op_stack_batch *batch);

#endif
