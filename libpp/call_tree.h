/* Trees of calls between functions. A zeroed tree is empty. */
#ifndef OP_PP_CALL_TREE_H
#define OP_PP_CALL_TREE_H

#include "libop/base/map.h"
#include "libop/base/vec.h"
#include "libpp/cost.h"

struct op_call_node {
	uint32_t parent; /* an earlier node; OP_NONE in a root */
	uint32_t function;
	uint32_t first_child, next_sibling; /* 0 for none */
	struct op_cost self;
};

/* Node N is the root of group N, for all the groups that there are. */
struct op_call_tree {
	OP_VEC(struct op_call_node) nodes;
	struct op_index_map
		later_children; /* those that are too far down their list to search it */
	size_t roots;
};

OP_MUST_CHECK struct op_error *op_call_tree_init(struct op_call_tree *tree, size_t roots);
void op_call_tree_free(struct op_call_tree *tree);

/*
 * Move `*node` to its child for `function`. With `fold_recursion`, a call that repeats the cycle
 * just made goes back to where that ended, so that a-b-a-b-c is a-b-c.
 */
OP_MUST_CHECK struct op_error *op_call_tree_descend(struct op_call_tree *tree, uint32_t function,
						    bool fold_recursion, uint32_t *node);

struct op_tree_row {
	uint32_t function, depth;
	struct op_cost self, total;
};
typedef OP_VEC(struct op_tree_row) op_tree_row_vec;

struct op_function_total {
	uint32_t function;
	struct op_cost cost; /* a sample counts once, however often the function is on its stack */
};

struct op_function_state {
	uint32_t place; /* 1 more than its place in `totals`, or 0 */
	uint32_t times_on_path;
};

/* What one pass over a root's descendants finds. It starts zeroed, and may serve for many. */
struct op_survey {
	const uint32_t *same_as; /* optional, by function: the id that its total goes by */
	OP_VEC(struct op_function_total) totals; /* of the last root */
	OP_VEC(struct op_function_state) functions;
};

/*
 * Find the totals under `root`. If `rows` is not NULL, it gets the nodes that weigh at least
 * `least_weight`: depth first, the heaviest first, and of equals the oldest.
 */
OP_MUST_CHECK struct op_error *op_call_tree_survey(const struct op_call_tree *tree, uint32_t root,
						   struct op_survey *survey, uint64_t least_weight,
						   op_tree_row_vec *rows);
void op_survey_free(struct op_survey *survey);

/*
 * Build in `callers` the tree that starts at the functions that were sampled. Only its branches
 * that weigh at least `least_weights[group]` are whole. A node's `self` is what ends there.
 */
OP_MUST_CHECK struct op_error *op_call_tree_invert(const struct op_call_tree *tree,
						   const uint64_t *least_weights,
						   struct op_call_tree *callers);

#endif
