#include "libpp/diff.h"

#include <math.h>

#include "libpp/diff_setting.h"

struct run_cost {
	struct op_cost self, total;
};

struct summing {
	struct op_diff *diff;
	OP_VEC(struct run_cost) costs; /* by function, in the section at hand */
	op_id_vec touched;	       /* the functions that have one */
	op_id_vec path;		       /* of nodes, from the root */
	struct op_index_map children;
	struct op_survey survey;
	op_tree_row_vec calls;
};

static void summing_free(struct summing *summing)
{
	op_vec_free(&summing->costs);
	op_vec_free(&summing->touched);
	op_vec_free(&summing->path);
	op_index_map_free(&summing->children);
	op_survey_free(&summing->survey);
	op_vec_free(&summing->calls);
}

static struct op_query query_of(const struct op_diff_request *request)
{
	return (struct op_query){
		.selector = request->query->selector,
		.places = request->query->places,
		.by.run = true,
		.view = request->with_stacks || request->by_total ? OP_VIEW_STACKS
								  : OP_VIEW_SYMBOLS,
	};
}

enum op_session_detail op_diff_detail(const struct op_diff_request *request)
{
	struct op_query query = query_of(request);

	return op_query_detail(&query);
}

static struct op_error *touch(struct summing *summing, uint32_t function, struct run_cost **cost)
{
	*cost = &summing->costs.at[function];
	return (*cost)->self.samples || (*cost)->total.samples
		       ? NULL
		       : op_vec_push(&summing->touched, function);
}

static struct op_error *add_call(struct summing *summing, enum op_side side,
				 const struct op_tree_row *call)
{
	struct op_diff *diff = summing->diff;
	uint32_t function = diff->matching.ids[side].at[call->function], *node;

	summing->path.count = call->depth;
	uint32_t parent = call->depth ? *op_vec_last(&summing->path) : 0;
	OP_TRY(op_index_map_slot(&summing->children, op_pair(parent, function),
				 (uint32_t)diff->tree.count, &node));
	if (*node == diff->tree.count)
		OP_TRY(op_vec_push(&diff->tree, (struct op_diff_node){ parent, function }));
	op_cost_add(&diff->tree.at[*node].self[side], call->self);
	op_cost_add(&diff->tree.at[*node].total[side], call->total);
	return op_vec_push(&summing->path, *node);
}

/* Totals go by the matched names: `f` may call `f.part.0`, and a sample counts once for the two. */
static struct op_error *add_stacks(struct summing *summing, enum op_side side, uint32_t root)
{
	struct op_diff *diff = summing->diff;
	struct run_cost *cost;

	summing->survey.same_as = diff->matching.ids[side].at;
	summing->calls.count = 0;
	OP_TRY(op_call_tree_survey(&diff->profiles[side].calls, root, &summing->survey, 0,
				   diff->request.with_stacks ? &summing->calls : NULL));
	op_vec_each(total, &summing->survey.totals) {
		OP_TRY(touch(summing, total->function, &cost));
		cost->total = total->cost;
	}
	op_vec_each(call, &summing->calls)
		OP_TRY(add_call(summing, side, call));
	return NULL;
}

static struct op_error *add_run(struct summing *summing, enum op_side side,
				const struct op_section *section)
{
	struct op_diff *diff = summing->diff;
	struct run_cost *cost;

	op_series_add(&diff->experiment.whole.of[side], section->group.cost);
	op_cost_add(&diff->tree.at[0].total[side], section->group.cost);
	op_vec_each(row, &section->rows) {
		OP_TRY(touch(summing, diff->matching.ids[side].at[row->place.function], &cost));
		op_cost_add(&cost->self, row->self);
	}
	if (diff->query.view == OP_VIEW_STACKS)
		OP_TRY(add_stacks(summing, side, section->root));

	op_vec_each(function, &summing->touched) {
		struct run_cost sum =
			OP_EXCHANGE(summing->costs.at[*function], (struct run_cost){ 0 });

		op_series_add(&diff->rows.at[*function].self.of[side], sum.self);
		op_series_add(&diff->rows.at[*function].total.of[side], sum.total);
	}
	summing->touched.count = 0;
	return NULL;
}

static struct op_error *add_rows(struct op_diff *diff)
{
	OP_AUTO_CLEAR(summing_free) struct summing summing = { diff };

	OP_TRY(op_vec_extend(&summing.costs, diff->matching.all.count));
	for (uint32_t function = 0; function < diff->matching.all.count; function++)
		OP_TRY(op_vec_push(&diff->rows, (struct op_diff_row){ function }));
	OP_TRY(op_vec_push(&diff->tree, (struct op_diff_node){ OP_NONE, OP_NONE }));
	for (enum op_side side = 0; side < OP_SIDES; side++) {
		op_vec_each(section, &diff->profiles[side].sections) {
			if (section->group.key.event == diff->events[side]->id)
				OP_TRY(add_run(&summing, side, section));
		}
	}
	return NULL;
}

static struct op_error *judge_rows(struct op_diff *diff)
{
	OP_AUTO_VEC OP_VEC(struct op_change *) selves = { 0 };
	OP_AUTO_VEC OP_VEC(struct op_change *) totals = { 0 };

	op_vec_each(row, &diff->rows) {
		OP_TRY(op_vec_push(&selves, &row->self));
		OP_TRY(op_vec_push(&totals, &row->total));
	}
	OP_TRY(op_judge_parts(&diff->experiment, selves.at, selves.count));
	op_judge_overlapping(&diff->experiment, totals.at, totals.count);
	return NULL;
}

static int compare_rows(const void *left, const void *right, void *context)
{
	const struct op_diff *diff = context;
	const struct op_diff_row *a = left, *b = right;
	int order = OP_COMPARE(fabs(op_change_amount(op_diff_ranked(diff, b), &diff->experiment)),
			       fabs(op_change_amount(op_diff_ranked(diff, a), &diff->experiment)));

	if (!order)
		order = OP_COMPARE(op_diff_ranked(diff, b)->of[OP_AFTER].sum,
				   op_diff_ranked(diff, a)->of[OP_AFTER].sum);
	if (!order)
		order = strcmp(diff->matching.all.at[a->function].name,
			       diff->matching.all.at[b->function].name);
	return order ?: OP_COMPARE(a->function, b->function);
}

static void rank_rows(struct op_diff *diff)
{
	size_t kept = 0;

	op_vec_each(row, &diff->rows) {
		const struct op_change *change = op_diff_ranked(diff, row);

		if (change->of[OP_BEFORE].samples || change->of[OP_AFTER].samples)
			diff->rows.at[kept++] = *row;
	}
	diff->rows.count = kept;
	if (kept)
		qsort_r(diff->rows.at, kept, sizeof(*diff->rows.at), compare_rows, diff);
}

struct op_error *op_diff_compare(struct op_diff *diff, const struct op_diff_request *request)
{
	diff->request = *request;
	diff->query = query_of(request);
	OP_TRY(op_diff_read_setting(diff));
	for (enum op_side side = 0; side < OP_SIDES; side++)
		OP_TRY(op_profile_populate(&diff->profiles[side], request->sessions[side],
					   &diff->query));
	OP_TRY(op_matching_find(&diff->matching, diff->profiles));
	OP_TRY(add_rows(diff));
	OP_TRY(judge_rows(diff));
	rank_rows(diff);
	return NULL;
}

void op_diff_free(struct op_diff *diff)
{
	for (enum op_side side = 0; side < OP_SIDES; side++)
		op_profile_free(&diff->profiles[side]);
	op_matching_free(&diff->matching);
	op_vec_free(&diff->rows);
	op_vec_free(&diff->tree);
	op_vec_free(&diff->notes);
	op_pool_free(&diff->text);
}

double op_diff_growth(const struct op_diff *diff, const struct op_change *change)
{
	double before = op_diff_mean(diff, change, OP_BEFORE);
	double amount = op_change_amount(change, &diff->experiment);

	return before > 0 ? 100 * amount / before : amount > 0 ? INFINITY : 0;
}

bool op_diff_grew_above(const struct op_diff *diff, double percent)
{
	bool is_real = diff->experiment.whole.verdict == OP_SIGNIFICANT;

	op_vec_each(row, &diff->rows)
		is_real |= row->self.verdict == OP_SIGNIFICANT &&
			   op_change_amount(&row->self, &diff->experiment) > 0;
	return is_real && op_diff_growth(diff, &diff->experiment.whole) > percent;
}
