/* Trees of calls between functions. A zeroed tree is empty. */
#ifndef OP_PP_CALL_TREE_H
#define OP_PP_CALL_TREE_H

#include "libop/base/map.h"
#include "libop/base/vec.h"
#include "libpp/cost.h"

struct op_call_node {
	uint32_t parent; /* an earlier node; OP_NONE in a root */
	uint32_t function;
	struct op_cost self, total;
};

/* Node N is the root of group N, for all the groups that there are. */
struct op_call_tree {
	OP_VEC(struct op_call_node) nodes;
	struct op_index_map children;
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

/* Work out each node's total, once every `self` is set. */
void op_call_tree_sum(struct op_call_tree *tree);

/*
 * Build in `callers` the tree that starts at the functions that were sampled. A branch ends where
 * it weighs less than `least_weights[group]`.
 */
OP_MUST_CHECK struct op_error *op_call_tree_invert(const struct op_call_tree *tree,
						   const uint64_t *least_weights,
						   struct op_call_tree *callers);

struct op_tree_row {
	uint32_t function, depth;
	struct op_cost self, total;
};
typedef OP_VEC(struct op_tree_row) op_tree_row_vec;

/* Fill `rows[group]` with that root's descendants: depth first, and the heaviest first. */
OP_MUST_CHECK struct op_error *op_call_tree_flatten(const struct op_call_tree *tree,
						    op_tree_row_vec *rows);

#endif
