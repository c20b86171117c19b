#include "libpp/call_tree.h"

enum {
	LONGEST_CYCLE = 12,
	LISTED_CHILDREN = 4,
};

struct op_error *op_call_tree_init(struct op_call_tree *tree, size_t roots)
{
	for (tree->roots = 0; tree->roots < roots; tree->roots++)
		OP_TRY(op_vec_push(&tree->nodes, (struct op_call_node){ OP_NONE, OP_NONE }));
	return NULL;
}

void op_call_tree_free(struct op_call_tree *tree)
{
	op_vec_free(&tree->nodes);
	op_index_map_free(&tree->later_children);
}

/* Whether the `length` calls up to `a` are the same as those up to `b`, which is above it. */
static bool same_calls(const struct op_call_tree *tree, uint32_t a, uint32_t b, size_t length)
{
	const struct op_call_node *nodes = tree->nodes.at;

	for (; length; length--, a = nodes[a].parent, b = nodes[b].parent)
		if (b < tree->roots || nodes[a].function != nodes[b].function)
			return false;
	return true;
}

/* If the path to `node`, then `function`, ends in one cycle twice: where the first ended. */
static uint32_t end_of_repeated_cycle(const struct op_call_tree *tree, uint32_t node,
				      uint32_t function)
{
	const struct op_call_node *nodes = tree->nodes.at;
	uint32_t end = node;

	for (size_t length = 1; length <= LONGEST_CYCLE && end >= tree->roots; length++) {
		if (nodes[end].function == function &&
		    same_calls(tree, node, nodes[end].parent, length - 1))
			return end;
		end = nodes[end].parent;
	}
	return 0;
}

struct op_error *op_call_tree_descend(struct op_call_tree *tree, uint32_t function,
				      bool fold_recursion, uint32_t *node)
{
	OP_TRY(op_vec_reserve(&tree->nodes, tree->nodes.count + 1));
	struct op_call_node *nodes = tree->nodes.at;
	uint32_t parent = *node, *link = &nodes[parent].first_child, *child = &(uint32_t){ 0 };
	size_t listed = 0;

	for (; *link && listed < LISTED_CHILDREN; link = &nodes[*link].next_sibling, listed++) {
		if (nodes[*link].function == function) {
			*node = *link;
			return NULL;
		}
	}
	if (listed == LISTED_CHILDREN)
		OP_TRY(op_index_map_slot(&tree->later_children, op_pair(parent, function), 0,
					 &child));
	if (!*child && fold_recursion)
		*child = end_of_repeated_cycle(tree, parent, function);
	if (!*child) {
		*child = (uint32_t)tree->nodes.count++;
		nodes[*child] =
			(struct op_call_node){ parent, function, 0, OP_EXCHANGE(*link, *child) };
	}
	*node = *child;
	return NULL;
}

/* One sampled path, being followed from its leaf. */
struct climb {
	uint32_t from, to, group;
	struct op_cost cost;
};
typedef OP_VEC(struct climb) climb_vec;

/* In a large profile, most samples are in functions that are too light to start a branch. */
static struct op_error *start_climbs(const struct op_call_tree *tree, const uint64_t *least_weights,
				     climb_vec *climbs)
{
	OP_AUTO_VEC OP_VEC(uint64_t) weights = { 0 }; /* by function, in all groups */
	OP_AUTO_VEC OP_VEC(uint32_t) group_of = { 0 };
	const struct op_call_node *nodes = tree->nodes.at;

	for (size_t i = tree->roots; i < tree->nodes.count; i++) {
		OP_TRY(op_vec_extend(&weights, (size_t)nodes[i].function + 1));
		weights.at[nodes[i].function] += nodes[i].self.weight;
	}
	for (uint32_t i = 0; tree->roots > 1 && i < tree->nodes.count; i++)
		OP_TRY(op_vec_push(&group_of, i < tree->roots ? i : group_of.at[nodes[i].parent]));
	for (uint32_t i = (uint32_t)tree->roots; i < tree->nodes.count; i++) {
		uint32_t group = group_of.count ? group_of.at[i] : 0;

		if (weights.at[nodes[i].function] >= least_weights[group] && nodes[i].self.samples)
			OP_TRY(op_vec_push(climbs,
					   (struct climb){ i, group, group, nodes[i].self }));
	}
	return NULL;
}

/* A level at a time, so that light branches end early: whole, the tree can be enormous. */
struct op_error *op_call_tree_invert(const struct op_call_tree *tree, const uint64_t *least_weights,
				     struct op_call_tree *callers)
{
	enum {
		AHEAD = 16
	};
	OP_AUTO_VEC OP_VEC(uint64_t) weights = { 0 }; /* by node of `callers` */
	OP_AUTO_VEC climb_vec climbs = { 0 };

	OP_TRY(op_call_tree_init(callers, tree->roots));
	OP_TRY(op_vec_extend(&weights, tree->roots));
	OP_TRY(start_climbs(tree, least_weights, &climbs));
	while (climbs.count) {
		size_t kept = 0;

		op_vec_each(climb, &climbs) {
			const struct op_call_node *from = &tree->nodes.at[climb->from];

			if (op_vec_last(&climbs) - climb >= AHEAD)
				__builtin_prefetch(&tree->nodes.at[climb[AHEAD].from]);
			OP_TRY(op_call_tree_descend(callers, from->function, false, &climb->to));
			OP_TRY(op_vec_extend(&weights, callers->nodes.count));
			weights.at[climb->to] += climb->cost.weight;
			climb->from = from->parent;
		}
		op_vec_each(climb, &climbs) {
			if (climb->from >= tree->roots &&
			    weights.at[climb->to] >= least_weights[climb->group])
				climbs.at[kept++] = *climb;
			else
				op_cost_add(&callers->nodes.at[climb->to].self, climb->cost);
		}
		climbs.count = kept;
	}
	return NULL;
}
