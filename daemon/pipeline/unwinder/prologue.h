/*
 * Unwind rules for x86 code that came with none, from following what it does to the stack from its
 * first instruction on. They are guesses: the code may be entered elsewhere, or jump by a table.
 */
#ifndef OP_UNWINDER_PROLOGUE_H
#define OP_UNWINDER_PROLOGUE_H

#include "daemon/pipeline/unwinder/arch.h"
#include "libop/base/pool.h"
#include "libop/base/vec.h"

/* A zeroed one has no rules. */
struct op_prologue {
	bool pushes_return; /* set this first, if the code starts by pushing its return address */
	uint8_t *indexes; /* for each byte of code: 0 if it was not reached, else 1 + its rule's */
	OP_VEC(const struct op_rule *) rules;
	const struct op_rule *body; /* the rule that most of the code has */
	size_t balanced_returns,
		other_returns; /* whether the stack is then as it was at the start */
};

/* The rules are interned in `pool`. Other machines, and methods of over 1 MiB, get none. */
OP_MUST_CHECK struct op_error *op_prologue_read(const struct op_arch *arch, struct op_bytes code,
						struct op_pool *pool, struct op_prologue *prologue);

static inline void op_prologue_free(struct op_prologue *prologue)
{
	free(prologue->indexes);
	op_vec_free(&prologue->rules);
}

/* Whether the rule gives a register up: it does so with an empty expression. */
static inline bool op_prologue_loses_register(const struct op_rule *rule)
{
	for (unsigned i = 0; i < rule->saved_count; i++)
		if (rule->saved[i].base == OP_BASE_EXPRESSION && !rule->saved[i].operation_count)
			return true;
	return false;
}

/* NULL if there is none. */
static inline const struct op_rule *op_prologue_rule(const struct op_prologue *prologue,
						     size_t offset)
{
	size_t index = prologue->indexes ? prologue->indexes[offset] : 0;

	return index ? prologue->rules.at[index - 1] : NULL;
}

#endif
