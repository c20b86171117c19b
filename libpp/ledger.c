#include "libpp/ledger.h"

struct op_error *op_ledger_copy(struct op_ledger *ledger, const struct op_ledger *from)
{
	ledger->sums = from->sums;
	op_vec_each(sums, &from->functions)
		OP_TRY(op_vec_push(&ledger->functions, *sums));
	op_vec_each(cost, &from->calls)
		OP_TRY(op_vec_push(&ledger->calls, *cost));
	return NULL;
}

void op_ledger_free(struct op_ledger *ledger)
{
	op_vec_free(&ledger->functions);
	op_vec_free(&ledger->calls);
}

static struct op_error *find_call(void *context, uint32_t stack, uint32_t *label)
{
	struct op_bookkeeper *keeper = context;
	struct op_call call;
	uint32_t *id;

	OP_TRY(op_live_names_of_stack(&keeper->names, stack, &call.callee));
	if (stack < OP_FIRST_STACK) {
		*label = stack;
		keeper->callees_plus_one.at[stack] = call.callee + 1;
		return NULL;
	}
	OP_TRY(op_live_names_of_stack(
		&keeper->names, keeper->batch.session->stacks.at[stack].parent, &call.caller));
	OP_TRY(op_index_map_slot(&keeper->call_ids, op_pair(call.caller, call.callee),
				 (uint32_t)keeper->calls.count, &id));
	*label = *id;
	if (*id < keeper->calls.count)
		return NULL;
	OP_TRY(op_vec_push(&keeper->callees_plus_one, call.callee + 1));
	return op_vec_push(&keeper->calls, call);
}

static struct op_error *add_batch(void *context, const struct op_call_tree *tree)
{
	struct op_bookkeeper *keeper = context;
	struct op_ledger *ledger = keeper->ledger;

	OP_TRY(op_vec_extend(&ledger->calls, keeper->calls.count));
	OP_TRY(op_call_tree_survey(tree, 0, &keeper->by_call, 0, NULL));
	op_vec_each(total, &keeper->by_call.totals) {
		uint32_t call = total->function;

		op_cost_add(&ledger->calls.at[call], total->cost);
		if (call < OP_FIRST_STACK && call != OP_END_NOT_RECORDED)
			ledger->sums.stacks += total->cost.samples;
		if (call < OP_END_NOT_RECORDED)
			ledger->sums.whole += total->cost.samples;
	}

	OP_TRY(op_vec_extend(&ledger->functions, keeper->names.functions.count));
	keeper->by_function.same_as = keeper->callees_plus_one.at;
	OP_TRY(op_call_tree_survey(tree, 0, &keeper->by_function, 0, NULL));
	op_vec_each(total, &keeper->by_function.totals) {
		if (total->function)
			op_cost_add(&ledger->functions.at[total->function - 1].total, total->cost);
	}
	return NULL;
}

void op_bookkeeper_begin(struct op_bookkeeper *keeper, struct op_ledger *ledger)
{
	keeper->ledger = ledger;
	keeper->batch.session = keeper->names.places.session;
	keeper->batch.context = keeper;
	keeper->batch.label = find_call;
	keeper->batch.take = add_batch;
}

struct op_error *op_bookkeeper_add(struct op_bookkeeper *keeper, uint32_t stack,
				   struct op_cost cost)
{
	struct op_ledger *ledger = keeper->ledger;
	uint32_t leaf;

	OP_TRY(op_vec_extend(&keeper->calls, OP_FIRST_STACK));
	OP_TRY(op_vec_extend(&keeper->callees_plus_one, OP_FIRST_STACK));
	OP_TRY(op_live_names_of_stack(&keeper->names, stack, &leaf));
	OP_TRY(op_vec_extend(&ledger->functions, (size_t)leaf + 1));
	op_cost_add(&ledger->functions.at[leaf].self, cost);
	op_cost_add(&ledger->sums.all, cost);
	ledger->sums.named += keeper->names.functions.at[leaf].named;
	return op_stack_batch_add(&keeper->batch, stack, cost);
}

struct op_error *op_bookkeeper_end(struct op_bookkeeper *keeper)
{
	return op_stack_batch_flush(&keeper->batch);
}

void op_bookkeeper_free(struct op_bookkeeper *keeper)
{
	op_live_names_free(&keeper->names);
	op_vec_free(&keeper->calls);
	op_vec_free(&keeper->callees_plus_one);
	op_index_map_free(&keeper->call_ids);
	op_stack_batch_free(&keeper->batch);
	op_survey_free(&keeper->by_call);
	op_survey_free(&keeper->by_function);
}
