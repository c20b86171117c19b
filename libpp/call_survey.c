/* One pass over a tree of calls, for its totals and its rows. */
#include "libpp/call_tree.h"

/* A node that the pass is at, or below. */
struct visit {
	uint32_t node, function;
	size_t first_heavy_child; /* in `unlinked` */
	struct op_cost total;	  /* so far */
};

/* A node that gets a row. Its links are places in `heavy`. */
struct heavy {
	uint32_t node, first_child, next_sibling;
	struct op_cost total;
};

struct pass {
	const struct op_call_node *nodes;
	struct op_survey *survey;
	OP_VEC(struct visit) path;
	OP_VEC(struct heavy) heavy;
	OP_VEC(uint32_t) unlinked; /* the heavy children of those on the path */
};

static void pass_free(struct pass *pass)
{
	op_vec_free(&pass->path);
	op_vec_free(&pass->heavy);
	op_vec_free(&pass->unlinked);
}

void op_survey_free(struct op_survey *survey)
{
	op_vec_free(&survey->totals);
	op_vec_free(&survey->functions);
}

static struct op_error *enter(struct pass *pass, uint32_t id)
{
	const struct op_call_node *node = &pass->nodes[id];
	struct op_survey *survey = pass->survey;
	uint32_t function = survey->same_as ? survey->same_as[node->function] : node->function;

	__builtin_prefetch(&pass->nodes[node->next_sibling]);
	OP_TRY(op_vec_extend(&survey->functions, (size_t)function + 1));
	struct op_function_state *state = &survey->functions.at[function];
	if (!state->place) {
		OP_TRY(op_vec_push(&survey->totals, (struct op_function_total){ function }));
		state->place = (uint32_t)survey->totals.count;
	}
	state->times_on_path++;
	return op_vec_push(&pass->path,
			   (struct visit){ id, function, pass->unlinked.count, node->self });
}

static int compare_heavy(const void *left, const void *right, void *heavy)
{
	const struct heavy *a = (struct heavy *)heavy + *(const uint32_t *)left;
	const struct heavy *b = (struct heavy *)heavy + *(const uint32_t *)right;

	return OP_COMPARE(b->total.weight, a->total.weight) ?: OP_COMPARE(a->node, b->node);
}

/* Put the heavy children of `visit` in order, and return the first, or OP_NONE. */
static uint32_t link_children(struct pass *pass, const struct visit *visit)
{
	size_t count = pass->unlinked.count - visit->first_heavy_child;
	uint32_t first = OP_NONE;

	if (count > 1)
		qsort_r(pass->unlinked.at + visit->first_heavy_child, count, sizeof(uint32_t),
			compare_heavy, pass->heavy.at);
	for (; count; count--) {
		uint32_t child = pass->unlinked.at[--pass->unlinked.count];

		pass->heavy.at[child].next_sibling = OP_EXCHANGE(first, child);
	}
	return first;
}

static struct op_error *leave(struct pass *pass, bool is_heavy)
{
	struct visit *visit = &pass->path.at[--pass->path.count];
	struct op_function_state *state = &pass->survey->functions.at[visit->function];

	op_cost_add(&visit[-1].total, visit->total);
	if (!--state->times_on_path)
		op_cost_add(&pass->survey->totals.at[state->place - 1].cost, visit->total);
	if (!is_heavy)
		return NULL;
	struct heavy heavy = { visit->node, link_children(pass, visit), .total = visit->total };
	OP_TRY(op_vec_push(&pass->unlinked, (uint32_t)pass->heavy.count));
	return op_vec_push(&pass->heavy, heavy);
}

static struct op_error *add_rows(struct pass *pass, op_tree_row_vec *rows)
{
	OP_AUTO_VEC OP_VEC(uint32_t) next = { 0 }; /* by depth */

	if (!pass->heavy.count)
		return NULL;
	OP_TRY(op_vec_reserve(rows, rows->count + pass->heavy.count));
	OP_TRY(op_vec_push(&next, link_children(pass, pass->path.at)));
	while (next.count) {
		if (*op_vec_last(&next) == OP_NONE) {
			next.count--;
			continue;
		}
		const struct heavy *heavy = &pass->heavy.at[*op_vec_last(&next)];
		const struct op_call_node *node = &pass->nodes[heavy->node];

		rows->at[rows->count++] =
			(struct op_tree_row){ node->function, (uint32_t)next.count - 1, node->self,
					      heavy->total };
		*op_vec_last(&next) = heavy->next_sibling;
		OP_TRY(op_vec_push(&next, heavy->first_child));
	}
	return NULL;
}

struct op_error *op_call_tree_survey(const struct op_call_tree *tree, uint32_t root,
				     struct op_survey *survey, uint64_t least_weight,
				     op_tree_row_vec *rows)
{
	OP_AUTO_CLEAR(pass_free) struct pass pass = { tree->nodes.at, survey };

	op_vec_each(total, &survey->totals)
		survey->functions.at[total->function].place = 0;
	survey->totals.count = 0;
	OP_TRY(op_vec_push(&pass.path, (struct visit){ root }));
	for (uint32_t next = pass.nodes[root].first_child; next || pass.path.count > 1;) {
		if (next) {
			OP_TRY(enter(&pass, next));
			next = pass.nodes[next].first_child;
		} else {
			const struct visit *visit = op_vec_last(&pass.path);

			next = pass.nodes[visit->node].next_sibling;
			OP_TRY(leave(&pass, rows && visit->total.weight >= least_weight));
		}
	}
	return rows ? add_rows(&pass, rows) : NULL;
}
