#include "libpp/stack_batch.h"

enum {
	MOST_NODES = 1 << 17
};

struct op_error *op_stack_batch_add(struct op_stack_batch *batch, uint32_t stack,
				    struct op_cost cost)
{
	const struct op_session *session = batch->session;
	uint32_t node = 0;

	if (!batch->tree.nodes.count) {
		OP_TRY(op_call_tree_init(&batch->tree, 1));
		OP_TRY(op_vec_extend(&batch->stacks, session->stacks.count));
	}
	for (;; stack = session->stacks.at[stack].parent) {
		struct op_labelled_stack step = { stack };

		if (batch->stacks.at[stack].batch == batch->number + 1) {
			node = batch->stacks.at[stack].node;
			break;
		}
		OP_TRY(batch->label(batch->context, stack, &step.label));
		OP_TRY(op_vec_push(&batch->unplaced, step));
		if (stack < OP_FIRST_STACK)
			break;
	}
	for (; batch->unplaced.count; batch->unplaced.count--) {
		const struct op_labelled_stack *step = op_vec_last(&batch->unplaced);

		if (step->label != OP_NONE)
			OP_TRY(op_call_tree_descend(&batch->tree, step->label, false, &node));
		batch->stacks.at[step->stack] =
			(struct op_batched_stack){ batch->number + 1, node };
	}
	op_cost_add(&batch->tree.nodes.at[node].self, cost);
	return batch->tree.nodes.count < MOST_NODES ? NULL : op_stack_batch_flush(batch);
}

struct op_error *op_stack_batch_flush(struct op_stack_batch *batch)
{
	if (!batch->tree.nodes.count)
		return NULL;
	OP_TRY(batch->take(batch->context, &batch->tree));
	batch->number++;
	batch->tree.nodes.count = 0;
	op_index_map_free(&batch->tree.later_children);
	return NULL;
}

void op_stack_batch_free(struct op_stack_batch *batch)
{
	op_call_tree_free(&batch->tree);
	op_vec_free(&batch->stacks);
	op_vec_free(&batch->unplaced);
}
