#include "libpp/call_graph.h"

#include "libop/base/parse.h"

/* In stacks, for fetching from memory. */
enum {
	JUST_AHEAD = 16,
	AHEAD = 32,
	FAR_AHEAD = 48,
};

struct growth {
	struct op_profile *profile;
	/* By stack: its node in the newest group that has it. Node 0 is a root, and stands for
	 * none.
	 */
	op_id_vec newest_nodes;
	op_id_vec newest_groups; /* likewise, if there are several */
	struct op_index_map
		nodes; /* by group and stack; an older group is placed again, and kept here */
	op_id_vec unplaced;
	op_id_vec lone_functions; /* by frame: 1 more than its function, if nothing is inlined there
				   */
	OP_VEC(struct op_place) first_places; /* by function, for those that are only callers */
};

static void growth_free(struct growth *growth)
{
	op_index_map_free(&growth->nodes);
	op_vec_free(&growth->newest_nodes);
	op_vec_free(&growth->newest_groups);
	op_vec_free(&growth->unplaced);
	op_vec_free(&growth->lone_functions);
	op_vec_free(&growth->first_places);
}

static struct op_error *enter(struct growth *growth, uint32_t function, uint32_t *node)
{
	return op_call_tree_descend(&growth->profile->calls, function,
				    growth->profile->query->view == OP_VIEW_CALL_GRAPH, node);
}

static struct op_error *descend(struct growth *growth, struct op_place place, uint32_t *node)
{
	OP_TRY(op_vec_extend(&growth->first_places, (size_t)place.function + 1));
	if (!growth->first_places.at[place.function].file)
		growth->first_places.at[place.function] = place;
	return enter(growth, place.function, node);
}

static struct op_error *descend_to(struct growth *growth, const struct op_frame *frame,
				   uint32_t *lone_function, uint32_t *node)
{
	struct op_place_chain chain;

	if (*lone_function)
		return enter(growth, *lone_function - 1, node);
	OP_TRY(op_places_find(&growth->profile->places, *frame, &chain));
	if (chain.count == 1)
		*lone_function = chain.at->function + 1;
	op_vec_each(place, &chain)
		OP_TRY(descend(growth, *place, node));
	return NULL;
}

/* Above 0 if `group` is newer than all that have placed `stack`, and 0 if it is their newest. */
static int compare_with_newest(const struct growth *growth, uint32_t group, uint32_t stack)
{
	if (!growth->newest_nodes.at[stack])
		return 1;
	return growth->newest_groups.count ? OP_COMPARE(group, growth->newest_groups.at[stack]) : 0;
}

static uint32_t *find_node(const struct growth *growth, uint32_t group, uint32_t stack)
{
	int order = compare_with_newest(growth, group, stack);

	if (order < 0)
		return op_index_map_find(&growth->nodes, op_pair(group, stack));
	return order ? NULL : &growth->newest_nodes.at[stack];
}

static struct op_error *keep_node(struct growth *growth, uint32_t group, uint32_t stack,
				  uint32_t node)
{
	uint32_t *kept;

	if (compare_with_newest(growth, group, stack) < 0)
		return op_index_map_slot(&growth->nodes, op_pair(group, stack), node, &kept);
	growth->newest_nodes.at[stack] = node;
	if (growth->newest_groups.count)
		growth->newest_groups.at[stack] = group;
	return NULL;
}

/*
 * Stacks are mostly placed in the order of their ids, and each waits for its frame's function, its
 * parent's node, and then that node's kin. So those are asked for in steps, well before.
 */
static inline __attribute__((always_inline)) void prefetch_after(const struct growth *growth,
								 size_t stack)
{
	const struct op_stack *stacks = growth->profile->session->stacks.at + stack;
	const struct op_call_node *nodes = growth->profile->calls.nodes.at;
	const uint32_t *newest_nodes = growth->newest_nodes.at;

	if (stack + FAR_AHEAD >= growth->newest_nodes.count)
		return;
	__builtin_prefetch(&growth->lone_functions.at[stacks[FAR_AHEAD].frame]);
	__builtin_prefetch(&newest_nodes[stacks[FAR_AHEAD].parent]);
	__builtin_prefetch(&nodes[newest_nodes[stacks[AHEAD].parent]]);

	uint32_t parent = newest_nodes[stacks[JUST_AHEAD].parent];
	if (!parent)
		return;
	__builtin_prefetch(&nodes[nodes[parent].first_child]);
	__builtin_prefetch(&nodes[nodes[parent].parent]);
}

/* Climb to a stack that has its node, or to the root; then place those passed on the way. */
static struct op_error *node_of(struct growth *growth, uint32_t group, uint32_t stack,
				uint32_t *node)
{
	const struct op_session *session = growth->profile->session;
	struct op_place ending = { OP_NONE, .file = "" };
	uint32_t *known = NULL;

	for (; stack >= OP_FIRST_STACK; stack = session->stacks.at[stack].parent) {
		if ((known = find_node(growth, group, stack)))
			break;
		OP_TRY(op_vec_push(&growth->unplaced, stack));
	}
	*node = known ? *known : group;
	if (!known)
		OP_TRY(op_places_of_ending(&growth->profile->places, stack, &ending.function));
	if (ending.function != OP_NONE)
		OP_TRY(descend(growth, ending, node));

	for (; growth->unplaced.count; growth->unplaced.count--) {
		stack = *op_vec_last(&growth->unplaced);
		uint32_t frame = session->stacks.at[stack].frame;

		prefetch_after(growth, stack);
		OP_TRY(descend_to(growth, &session->frames.at[frame],
				  &growth->lone_functions.at[frame], node));
		OP_TRY(keep_node(growth, group, stack, *node));
	}
	return NULL;
}

static struct op_error *grow(struct growth *growth, const struct op_tally *tally)
{
	const struct op_session *session = growth->profile->session;
	struct op_call_tree *tree = &growth->profile->calls;
	uint32_t node;

	OP_TRY(op_call_tree_init(tree, growth->profile->sections.count));
	OP_TRY(op_vec_extend(&growth->lone_functions, session->frames.count));
	OP_TRY(op_vec_extend(&growth->newest_nodes, session->stacks.count));
	if (tree->roots > 1)
		OP_TRY(op_vec_extend(&growth->newest_groups, session->stacks.count));
	op_vec_each(entry, &tally->stacks.entries) {
		OP_TRY(node_of(growth, entry->key.group, (uint32_t)entry->key.at, &node));
		op_cost_add(&tree->nodes.at[node].self, entry->cost);
	}
	op_vec_each(leaf, &tally->stackless.entries) {
		OP_TRY(node_of(growth, leaf->key.group, OP_END_NOT_RECORDED, &node));
		OP_TRY(descend_to(growth, &(struct op_frame){ leaf->key.image, { leaf->key.at } },
				  &(uint32_t){ 0 }, &node));
		op_cost_add(&tree->nodes.at[node].self, leaf->cost);
	}
	op_index_map_free(&tree->later_children);
	return NULL;
}

static struct op_error *add_totals(const struct growth *growth, const struct op_survey *survey,
				   struct op_section *section)
{
	OP_AUTO_CLEAR(op_index_map_free) struct op_index_map row_of = { 0 };
	uint32_t *row;

	for (uint32_t i = 0; i < section->rows.count; i++)
		OP_TRY(op_index_map_slot(&row_of, section->rows.at[i].place.function, i, &row));
	op_vec_each(total, &survey->totals) {
		row = op_index_map_find(&row_of, total->function);
		if (row)
			section->rows.at[*row].total = total->cost;
		else
			OP_TRY(op_vec_push(
				&section->rows,
				(struct op_row){ growth->first_places.at[total->function],
						 .total = total->cost }));
	}
	return NULL;
}

static struct op_error *fill_sections(const struct growth *growth)
{
	OP_AUTO_CLEAR(op_call_tree_free) struct op_call_tree callers = { 0 };
	OP_AUTO_CLEAR(op_survey_free) struct op_survey survey = { 0 };
	OP_AUTO_VEC OP_VEC(uint64_t) least_weights = { 0 };
	struct op_profile *profile = growth->profile;

	op_vec_each(section, &profile->sections)
		OP_TRY(op_vec_push(&least_weights, op_percent_of(profile->query->tree_threshold,
								 section->event_weight)));
	OP_TRY(op_call_tree_invert(&profile->calls, least_weights.at, &callers));
	for (uint32_t root = 0; root < least_weights.count; root++) {
		struct op_section *section = &profile->sections.at[root];

		OP_TRY(op_call_tree_survey(&profile->calls, root, &survey, least_weights.at[root],
					   &section->callees));
		OP_TRY(add_totals(growth, &survey, section));
		OP_TRY(op_call_tree_survey(&callers, root, &survey, least_weights.at[root],
					   &section->callers));
		op_vec_each(row, &section->callers)
			row->self = row->depth ? (struct op_cost){ 0 } : row->total;
	}
	op_call_tree_free(&profile->calls);
	return NULL;
}

struct op_error *op_call_graph_populate(struct op_profile *profile, struct op_tally *tally)
{
	OP_AUTO_CLEAR(growth_free) struct growth growth = { .profile = profile };

	OP_TRY(grow(&growth, tally));
	op_tally_free(tally);
	return profile->query->view == OP_VIEW_CALL_GRAPH ? fill_sections(&growth) : NULL;
}
