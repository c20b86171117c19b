#include "libpp/call_graph.h"

#include "libop/base/parse.h"

/* The node of a stack in the first group that had it. Node 0 is a root, and stands for none. */
struct placement {
	uint32_t group, node;
};

struct growth {
	struct op_profile *profile;
	struct op_call_tree tree;
	OP_VEC(struct placement) placements; /* by stack */
	struct op_index_map nodes;	     /* by group and stack, for the other groups */
	op_id_vec unplaced;
	op_id_vec lone_functions; /* by frame: 1 more than its function, if nothing is inlined there
				   */
	bool has_stacks; /* then a sample from a run without them must not pass for a root */
	OP_VEC(struct op_place) first_places; /* by function, for those that are only callers */
};

static void growth_free(struct growth *growth)
{
	op_call_tree_free(&growth->tree);
	op_index_map_free(&growth->nodes);
	op_vec_free(&growth->placements);
	op_vec_free(&growth->unplaced);
	op_vec_free(&growth->lone_functions);
	op_vec_free(&growth->first_places);
}

static struct op_error *enter(struct growth *growth, uint32_t function, uint32_t *node)
{
	return op_call_tree_descend(&growth->tree, function,
				    growth->profile->query->view == OP_VIEW_CALL_GRAPH, node);
}

static struct op_error *descend(struct growth *growth, struct op_place place, uint32_t *node)
{
	OP_TRY(op_vec_extend(&growth->first_places, (size_t)place.function + 1));
	if (!growth->first_places.at[place.function].file)
		growth->first_places.at[place.function] = place;
	return enter(growth, place.function, node);
}

static struct op_error *descend_to(struct growth *growth, struct op_frame frame,
				   uint32_t *lone_function, uint32_t *node)
{
	struct op_place_chain chain;

	if (*lone_function)
		return enter(growth, *lone_function - 1, node);
	OP_TRY(op_places_find(&growth->profile->places, frame, &chain));
	if (chain.count == 1)
		*lone_function = chain.at->function + 1;
	op_vec_each(place, &chain)
		OP_TRY(descend(growth, *place, node));
	return NULL;
}

static uint32_t *find_node(const struct growth *growth, uint32_t group, uint32_t stack)
{
	struct placement *first = &growth->placements.at[stack];

	if (!first->node)
		return NULL;
	return first->group == group ? &first->node
				     : op_index_map_find(&growth->nodes, op_pair(group, stack));
}

static struct op_error *keep_node(struct growth *growth, uint32_t group, uint32_t stack,
				  uint32_t node)
{
	uint32_t *kept;

	if (growth->placements.at[stack].node)
		return op_index_map_slot(&growth->nodes, op_pair(group, stack), node, &kept);
	growth->placements.at[stack] = (struct placement){ group, node };
	return NULL;
}

/* Climb to a stack that has its node, or to the root; then place those passed on the way. */
static struct op_error *node_of(struct growth *growth, uint32_t group, uint32_t stack,
				uint32_t *node)
{
	const struct op_session *session = growth->profile->session;
	struct op_places *places = &growth->profile->places;
	uint32_t *known = NULL;

	for (; stack >= OP_FIRST_STACK; stack = session->stacks.at[stack].parent) {
		if ((known = find_node(growth, group, stack)))
			break;
		OP_TRY(op_vec_push(&growth->unplaced, stack));
	}
	*node = known ? *known : group;
	if (!known && (op_ending_is_truncated(stack) ||
		       (stack == OP_END_NOT_RECORDED && growth->has_stacks))) {
		struct op_place truncated = { .file = "" };

		OP_TRY(op_places_stand_in(places, OP_NONE, OP_TRUNCATED, &truncated.function));
		OP_TRY(descend(growth, truncated, node));
	}

	for (; growth->unplaced.count; growth->unplaced.count--) {
		stack = *op_vec_last(&growth->unplaced);
		uint32_t frame = session->stacks.at[stack].frame;

		OP_TRY(descend_to(growth, session->frames.at[frame],
				  &growth->lone_functions.at[frame], node));
		OP_TRY(keep_node(growth, group, stack, *node));
	}
	return NULL;
}

/* A sample counts once for a function, at its outermost place on the stack. */
static struct op_error *add_totals(const struct growth *growth, struct op_section *section)
{
	OP_AUTO_CLEAR(op_index_map_free) struct op_index_map row_of = { 0 };
	OP_AUTO_VEC op_id_vec times_on_path = { 0 };
	OP_AUTO_VEC op_id_vec path = { 0 };
	uint32_t *row;

	for (uint32_t i = 0; i < section->rows.count; i++)
		OP_TRY(op_index_map_slot(&row_of, section->rows.at[i].place.function, i, &row));
	op_vec_each(call, &section->callees) {
		OP_TRY(op_index_map_slot(&row_of, call->function, (uint32_t)section->rows.count,
					 &row));
		if (*row == section->rows.count)
			OP_TRY(op_vec_push(
				&section->rows,
				(struct op_row){ growth->first_places.at[call->function] }));
		OP_TRY(op_vec_extend(&times_on_path, section->rows.count));

		while (path.count > call->depth)
			times_on_path.at[path.at[--path.count]]--;
		if (!times_on_path.at[*row]++)
			op_cost_add(&section->rows.at[*row].total, call->total);
		OP_TRY(op_vec_push(&path, *row));
	}
	return NULL;
}

static void drop_light_rows(op_tree_row_vec *rows, uint64_t least_weight)
{
	size_t kept = 0;

	op_vec_each(row, rows) {
		if (row->total.weight >= least_weight)
			rows->at[kept++] = *row;
	}
	rows->count = kept;
}

enum side {
	CALLEES,
	CALLERS
};

static struct op_error *flatten_into(struct op_profile *profile, const struct op_call_tree *tree,
				     enum side side)
{
	OP_AUTO_FREE op_tree_row_vec *rows = calloc(tree->roots + 1, sizeof(*rows));

	OP_TRY_ALLOC(rows);
	struct op_error *error = op_call_tree_flatten(tree, rows);
	for (size_t i = 0; i < tree->roots; i++) {
		struct op_section *section = &profile->sections.at[i];

		*(side == CALLEES ? &section->callees : &section->callers) = rows[i];
	}
	return error;
}

static struct op_error *finish_call_graph(struct growth *growth)
{
	OP_AUTO_CLEAR(op_call_tree_free) struct op_call_tree callers = { 0 };
	OP_AUTO_VEC OP_VEC(uint64_t) least_weights = { 0 };
	struct op_profile *profile = growth->profile;

	op_vec_each(section, &profile->sections)
		OP_TRY(op_vec_push(&least_weights, op_percent_of(profile->query->tree_threshold,
								 section->event_weight)));
	OP_TRY(op_call_tree_invert(&growth->tree, least_weights.at, &callers));
	OP_TRY(flatten_into(profile, &callers, CALLERS));
	for (size_t i = 0; i < least_weights.count; i++) {
		struct op_section *section = &profile->sections.at[i];

		OP_TRY(add_totals(growth, section));
		drop_light_rows(&section->callees, least_weights.at[i]);
		drop_light_rows(&section->callers, least_weights.at[i]);
	}
	return NULL;
}

struct op_error *op_call_graph_populate(struct op_profile *profile, const struct op_tally *tally)
{
	OP_AUTO_CLEAR(growth_free) struct growth growth = { .profile = profile };

	op_vec_each(quality, &profile->session->qualities)
		growth.has_stacks |= op_quality_stacks(quality) > 0;
	OP_TRY(op_call_tree_init(&growth.tree, profile->sections.count));
	OP_TRY(op_vec_extend(&growth.lone_functions, profile->session->frames.count));
	OP_TRY(op_vec_extend(&growth.placements, profile->session->stacks.count));
	op_vec_each(entry, &tally->stacks.entries) {
		uint32_t node;

		OP_TRY(node_of(&growth, entry->key.group, (uint32_t)entry->key.at, &node));
		op_cost_add(&growth.tree.nodes.at[node].self, entry->cost);
	}
	op_vec_each(leaf, &tally->stackless.entries) {
		uint32_t node;

		OP_TRY(node_of(&growth, leaf->key.group, OP_END_NOT_RECORDED, &node));
		OP_TRY(descend_to(&growth, (struct op_frame){ leaf->key.image, { leaf->key.at } },
				  &(uint32_t){ 0 }, &node));
		op_cost_add(&growth.tree.nodes.at[node].self, leaf->cost);
	}
	op_vec_free(&growth.placements);
	op_index_map_free(&growth.nodes);
	op_index_map_free(&growth.tree.children);
	op_call_tree_sum(&growth.tree);
	OP_TRY(flatten_into(profile, &growth.tree, CALLEES));
	return profile->query->view == OP_VIEW_CALL_GRAPH ? finish_call_graph(&growth) : NULL;
}
