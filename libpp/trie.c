#include "libpp/trie.h"

struct op_error *op_trie_init(struct op_trie *trie, size_t roots)
{
	for (trie->roots = 0; trie->roots < roots; trie->roots++)
		OP_TRY(op_vec_push(&trie->nodes, (struct op_trie_node){ OP_NONE, OP_NONE }));
	return NULL;
}

void op_trie_free(struct op_trie *trie)
{
	op_vec_free(&trie->nodes);
	op_trie_seal(trie);
}

void op_trie_seal(struct op_trie *trie)
{
	op_index_map_free(&trie->others);
}

struct op_error *op_trie_append(struct op_trie *trie, uint32_t label, uint32_t *node)
{
	struct op_trie_node child = { OP_EXCHANGE(*node, (uint32_t)trie->nodes.count), label };

	return op_vec_push(&trie->nodes, child);
}

struct op_error *op_trie_descend(struct op_trie *trie, uint32_t label, uint32_t *node)
{
	struct op_trie_node wanted = { *node, label };
	uint32_t next = *node + 1, *child = &next;

	if (next < trie->nodes.count && !OP_EQUAL_PLAIN(trie->nodes.at[next], wanted))
		OP_TRY(op_index_map_slot(&trie->others, op_pair(*node, label),
					 (uint32_t)trie->nodes.count, &child));
	if (*child == trie->nodes.count)
		return op_trie_append(trie, label, node);
	*node = *child;
	return NULL;
}
