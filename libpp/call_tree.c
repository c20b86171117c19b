#include "libpp/call_tree.h"

enum {
	LONGEST_CYCLE = 12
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
	op_index_map_free(&tree->children);
}

/* If the path to `node`, then `function`, ends in one cycle twice: where the first ended. */
static uint32_t end_of_repeated_cycle(const struct op_call_tree *tree, uint32_t node,
				      uint32_t function)
{
	uint32_t functions[2 * LONGEST_CYCLE] = { function }, nodes[2 * LONGEST_CYCLE];
	size_t count = 1;

	for (; count < OP_COUNT_OF(nodes) && node >= tree->roots; count++) {
		nodes[count] = node;
		functions[count] = tree->nodes.at[node].function;
		node = tree->nodes.at[node].parent;
	}
	for (size_t length = 1; 2 * length <= count; length++)
		if (functions[length] == function &&
		    !memcmp(functions, functions + length, length * sizeof(*functions)))
			return nodes[length];
	return OP_NONE;
}

struct op_error *op_call_tree_descend(struct op_call_tree *tree, uint32_t function,
				      bool fold_recursion, uint32_t *node)
{
	uint32_t next = *node + 1, unlisted = OP_NONE, *child = &unlisted;

	/* Most nodes are only children, made straight after their parent, and need no listing. */
	if (next < tree->nodes.count && tree->nodes.at[next].parent == *node &&
	    tree->nodes.at[next].function == function)
		unlisted = next;
	else if (next < tree->nodes.count)
		OP_TRY(op_index_map_slot(&tree->children, op_pair(*node, function), OP_NONE,
					 &child));
	if (*child == OP_NONE && fold_recursion)
		*child = end_of_repeated_cycle(tree, *node, function);
	if (*child == OP_NONE) {
		*child = (uint32_t)tree->nodes.count;
		OP_TRY(op_vec_push(&tree->nodes, (struct op_call_node){ *node, function }));
	}
	*node = *child;
	return NULL;
}

void op_call_tree_sum(struct op_call_tree *tree)
{
	for (size_t i = tree->nodes.count; i-- > tree->roots;) {
		struct op_call_node *node = &tree->nodes.at[i];

		op_cost_add(&node->total, node->self);
		op_cost_add(&tree->nodes.at[node->parent].total, node->total);
	}
}

/* One sampled path, being followed from its leaf. */
struct climb {
	uint32_t from, to, group;
	struct op_cost cost;
};

/* A level at a time, so that light branches end early: whole, the tree can be enormous. */
struct op_error *op_call_tree_invert(const struct op_call_tree *tree, const uint64_t *least_weights,
				     struct op_call_tree *callers)
{
	OP_AUTO_VEC OP_VEC(struct climb) climbs = { 0 };
	OP_AUTO_VEC OP_VEC(uint32_t) group_of = { 0 };

	OP_TRY(op_call_tree_init(callers, tree->roots));
	OP_TRY(op_vec_reserve(&group_of, tree->nodes.count));
	for (uint32_t i = 0; i < tree->nodes.count; i++) {
		const struct op_call_node *node = &tree->nodes.at[i];
		uint32_t group = i < tree->roots ? i : group_of.at[node->parent];

		OP_TRY(op_vec_push(&group_of, group));
		if (node->self.samples)
			OP_TRY(op_vec_push(&climbs, (struct climb){ i, group, group, node->self }));
	}

	while (climbs.count) {
		size_t kept = 0;

		op_vec_each(climb, &climbs) {
			const struct op_call_node *from = &tree->nodes.at[climb->from];
			bool is_leaf = climb->to < tree->roots;

			OP_TRY(op_call_tree_descend(callers, from->function, false, &climb->to));
			op_cost_add(&callers->nodes.at[climb->to].total, climb->cost);
			if (is_leaf)
				op_cost_add(&callers->nodes.at[climb->to].self, climb->cost);
			climb->from = from->parent;
		}
		op_vec_each(climb, &climbs) {
			if (climb->from >= tree->roots &&
			    callers->nodes.at[climb->to].total.weight >=
				    least_weights[climb->group])
				climbs.at[kept++] = *climb;
		}
		climbs.count = kept;
	}
	return NULL;
}

struct links {
	uint32_t first_child, next_sibling;
};

/* Linking the nodes from the lightest on leaves every list of children with its heaviest first. */
static struct op_error *link_children(const struct op_call_tree *tree, struct links *links)
{
	OP_AUTO_VEC OP_VEC(struct op_range) by_weight = { 0 };

	memset(links, 0xff, tree->nodes.count * sizeof(*links));
	OP_TRY(op_vec_reserve(&by_weight, tree->nodes.count));
	for (size_t i = tree->nodes.count; i-- > tree->roots;)
		by_weight.at[by_weight.count++] =
			(struct op_range){ tree->nodes.at[i].total.weight, i };
	OP_TRY(op_ranges_sort(&by_weight));
	op_vec_each(entry, &by_weight) {
		uint32_t node = (uint32_t)entry->end;

		links[node].next_sibling =
			OP_EXCHANGE(links[tree->nodes.at[node].parent].first_child, node);
	}
	return NULL;
}

struct op_error *op_call_tree_flatten(const struct op_call_tree *tree, op_tree_row_vec *rows)
{
	OP_AUTO_FREE struct links *links =
		reallocarray(NULL, tree->nodes.count + 1, sizeof(*links));

	OP_TRY_ALLOC(links);
	OP_TRY(link_children(tree, links));
	for (uint32_t root = 0; root < tree->roots; root++) {
		uint32_t depth = 0;

		for (uint32_t at = links[root].first_child; at != OP_NONE;) {
			const struct op_call_node *node = &tree->nodes.at[at];

			OP_TRY(op_vec_push(&rows[root],
					   (struct op_tree_row){ node->function, depth, node->self,
								 node->total }));
			if (links[at].first_child != OP_NONE) {
				at = links[at].first_child;
				depth++;
				continue;
			}
			for (; depth && links[at].next_sibling == OP_NONE; depth--)
				at = tree->nodes.at[at].parent;
			at = links[at].next_sibling;
		}
	}
	return NULL;
}
