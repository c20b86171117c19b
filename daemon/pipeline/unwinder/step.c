#include "daemon/pipeline/unwinder/step.h"

#include <dwarf.h>

enum {
	EXPRESSION_DEPTH = 16,
	POPPED_REACH = 512, /* how far under the stack pointer a function's own slots may lie */
};

struct inputs {
	const struct op_arch *arch;
	const struct op_rule *rule;
	const struct op_registers *registers;
	struct op_stack_memory *memory;
	uint64_t cfa;
};

static inline bool get_register(const struct inputs *in, uint64_t number, uint64_t *value)
{
	if (number >= OP_REGISTERS_MAX ||
	    !(in->registers->known & op_register_bit((unsigned)number)))
		return false;
	*value = in->registers->value[number];
	return true;
}

static bool apply_binary(uint64_t opcode, uint64_t *left, uint64_t right)
{
	int64_t a = (int64_t)*left, b = (int64_t)right;

	switch (opcode) {
	case DW_OP_plus:
		*left += right;
		return true;
	case DW_OP_minus:
		*left -= right;
		return true;
	case DW_OP_mul:
		*left *= right;
		return true;
	case DW_OP_and:
		*left &= right;
		return true;
	case DW_OP_or:
		*left |= right;
		return true;
	case DW_OP_shl:
		*left <<= right % 64;
		return true;
	case DW_OP_shr:
		*left >>= right % 64;
		return true;
	case DW_OP_ge:
		*left = a >= b;
		return true;
	case DW_OP_lt:
		*left = a < b;
		return true;
	default:
		return false;
	}
}

/* False if `operation` is not one that only pushes a value, or if that value is not known. */
static bool get_operand(const struct inputs *in, const struct op_operation *operation,
			uint64_t *value)
{
	uint64_t opcode = operation->opcode;
	bool is_bregx = opcode == DW_OP_bregx;

	if (opcode >= DW_OP_lit0 && opcode <= DW_OP_lit31)
		*value = opcode - DW_OP_lit0;
	else if (opcode >= DW_OP_const1u && opcode <= DW_OP_consts)
		*value = operation->first;
	else if (opcode == DW_OP_call_frame_cfa)
		*value = in->cfa;
	else if ((is_bregx || (opcode >= DW_OP_breg0 && opcode <= DW_OP_breg31)) &&
		 get_register(in, is_bregx ? operation->first : opcode - DW_OP_breg0, value))
		*value += is_bregx ? operation->second : operation->first;
	else
		return false;
	return true;
}

/* The part of DWARF's stack machine that PLTs, signal frames and realigned stacks use. */
static bool run_expression(const struct inputs *in, const struct op_rule_value *value,
			   uint64_t *result)
{
	const struct op_operation *operation = in->rule->operations + value->offset;
	uint64_t stack[EXPRESSION_DEPTH];
	size_t depth = 0;

	for (unsigned i = 0; i < value->operation_count; i++, operation++) {
		uint64_t *top = depth ? &stack[depth - 1] : NULL;

		if (depth < EXPRESSION_DEPTH && get_operand(in, operation, &stack[depth]))
			depth++;
		else if (top && operation->opcode == DW_OP_plus_uconst)
			*top += operation->first;
		else if (top && operation->opcode == DW_OP_deref) {
			if (!op_stack_memory_read(in->memory, *top, top))
				return false;
		} else if ((top && operation->opcode == DW_OP_drop) ||
			   (depth > 1 && apply_binary(operation->opcode, top - 1, *top)))
			depth--;
		else
			return false;
	}
	if (depth)
		*result = stack[depth - 1];
	return depth;
}

/* The value itself, or where it is stored. */
static inline bool locate(const struct inputs *in, const struct op_rule_value *value,
			  uint64_t *result)
{
	if (value->base == OP_BASE_EXPRESSION)
		return run_expression(in, value, result);
	if (value->base == OP_BASE_CFA)
		*result = in->cfa;
	else if (!get_register(in, value->base, result))
		return false;
	*result += (uint64_t)(int64_t)value->offset;
	return true;
}

bool op_step(const struct op_arch *arch, const struct op_rule *rule, struct op_stack_memory *memory,
	     struct op_frame_state *state)
{
	struct op_registers *registers = &state->registers;
	struct inputs in = { arch, rule, registers, memory, 0 };
	uint64_t return_bit = op_register_bit(rule->return_register);
	uint64_t known = registers->known & (arch->callee_saved | return_bit);
	uint64_t sp = registers->value[arch->sp], values[OP_REGISTERS_MAX], cfa;

	if (!locate(&in, &rule->cfa, &cfa))
		return false;
	in.cfa = cfa;

	for (unsigned i = 0; i < rule->saved_count; i++) {
		const struct op_rule_value *saved = &rule->saved[i];
		uint64_t bit = op_register_bit(saved->target);

		values[i] = 0;
		known &= ~bit;
		if (!locate(&in, saved, &values[i]))
			continue;
		/* Compilers leave the rule standing after an epilogue has popped the register. */
		if (saved->in_memory && state->interrupted && sp - values[i] - 1 < POPPED_REACH)
			values[i] = registers->value[saved->target];
		else if (saved->in_memory && !op_stack_memory_read(memory, values[i], &values[i]))
			return false;
		known |= bit;
	}
	if (!(known & return_bit))
		return false;

	registers->value[arch->sp] = cfa;
	for (unsigned i = 0; i < rule->saved_count; i++)
		registers->value[rule->saved[i].target] = values[i];
	registers->value[arch->pc] =
		registers->value[rule->return_register] & arch->code_address_mask;
	registers->known =
		(known & ~return_bit) | op_register_bit(arch->pc) | op_register_bit(arch->sp);
	state->interrupted = rule->kind == OP_RULE_SIGNAL;
	return true;
}
