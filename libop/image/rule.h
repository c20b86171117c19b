/* How to get from a frame to its caller. Registers have their DWARF numbers. */
#ifndef OP_IMAGE_RULE_H
#define OP_IMAGE_RULE_H

#include <stdbool.h>
#include <stdint.h>

#include "libop/base/pool.h"

/* AArch64 has the most: x0 to x30, sp and pc. */
enum {
	OP_REGISTERS_MAX = 33
};

/* Values of `base` that are not registers. */
enum {
	OP_BASE_CFA = OP_REGISTERS_MAX,
	OP_BASE_EXPRESSION,
};

/* A value is `base + offset`, or the word stored there. */
struct op_rule_value {
	uint8_t target; /* the caller's register that gets it */
	uint8_t base;
	bool in_memory;
	uint8_t operation_count;
	int32_t offset; /* for an expression, the index of its first operation */
};

/* One step of a DWARF expression. */
struct op_operation {
	uint64_t opcode, first, second;
};

enum op_rule_kind {
	OP_RULE_CALL,
	OP_RULE_SIGNAL, /* the "caller" was interrupted, so its address is exact */
	OP_RULE_ROOT,	/* there is no caller */
};

/* The caller's stack pointer is the CFA, unless one of `saved` says otherwise. */
struct op_rule {
	struct op_rule_value cfa;
	const struct op_rule_value *saved;
	const struct op_operation *operations;
	enum op_rule_kind kind;
	uint16_t saved_count;
	uint16_t return_register;
};

/* Copy `rule` and its arrays into `pool`. Equal rules give the same pointer. */
OP_MUST_CHECK struct op_error *op_rule_intern(struct op_pool *pool, struct op_rule rule,
					      size_t operation_count,
					      const struct op_rule **interned);

#endif
