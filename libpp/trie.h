/* A tree of paths, whose nodes are found by their parent and label. A zeroed one is empty. */
#ifndef OP_PP_TRIE_H
#define OP_PP_TRIE_H

#include "libop/base/map.h"
#include "libop/base/vec.h"

struct op_trie_node {
	uint32_t parent; /* an earlier node; OP_NONE in a root */
	uint32_t label;
};

struct op_trie {
	OP_VEC(struct op_trie_node) nodes;
	size_t roots; /* the first nodes */
	/*
	 * In trees of calls most nodes are only children, made straight after their parent. They
	 * are found by that; this holds the others.
	 */
	struct op_index_map others;
};

OP_MUST_CHECK struct op_error *op_trie_init(struct op_trie *trie, size_t roots);
void op_trie_free(struct op_trie *trie);

/* Move `*node` to its child with `label`, which is added if need be. */
OP_MUST_CHECK struct op_error *op_trie_descend(struct op_trie *trie, uint32_t label,
					       uint32_t *node);

/* The same without looking for one. op_trie_descend() may not find this child. */
OP_MUST_CHECK struct op_error *op_trie_append(struct op_trie *trie, uint32_t label, uint32_t *node);

/* Release what only op_trie_descend() needs. */
void op_trie_seal(struct op_trie *trie);

#endif
