/* What the unwinder has to know of a processor. Registers have their DWARF numbers. */
#ifndef OP_UNWINDER_ARCH_H
#define OP_UNWINDER_ARCH_H

#include <stddef.h>

#include "libop/image/rule.h"

struct op_registers {
	uint64_t known; /* a bit for each */
	uint64_t value[OP_REGISTERS_MAX];
};

static inline uint64_t op_register_bit(unsigned number)
{
	return UINT64_C(1) << number;
}

/* How many bytes the functions below get: those before a return address, or those at a pc. */
enum {
	OP_CODE_BYTES = 8
};

enum op_call {
	OP_CALL_NONE,
	OP_CALL_INDIRECT,
	OP_CALL_DIRECT,
};

/* The code that a signal handler returns to, for where it has no unwind information. */
struct op_sigreturn {
	const char *code;
	size_t code_size;
	struct op_rule rule;
};

struct op_arch {
	uint16_t machine; /* EM_* */
	uint8_t word_size;
	uint8_t register_count;
	uint8_t pc, sp, fp;
	uint64_t callee_saved;
	uint64_t code_address_mask;
	const uint8_t *perf_numbers; /* of each register, in the kernel's asm/perf_regs.h */

	struct op_rule frame_pointer_rule;
	bool frame_pointer_gives_sp;
	/* For a function that has pushed 0, 1, ... words and done nothing else to the stack. */
	const struct op_rule *frameless_rules;
	size_t frameless_count;
	const struct op_sigreturn *sigreturns;
	size_t sigreturn_count;
	/* How the code starts that makecontext() has a coroutine return to, if it needs telling. */
	const char *coroutine_root;
	/* Whether `code` is Go's runtime.goexit, which each goroutine is made to return to; or
	 * NULL. */
	bool (*is_goexit)(const uint8_t *code);

	/* The call that `code` ends with. A direct one goes `*distance` past the return address. */
	enum op_call (*call_before)(const uint8_t code[OP_CODE_BYTES], int64_t *distance);
	/* Whether `code` starts with a direct jump. It goes `*distance` past its own start. */
	bool (*jump_at)(const uint8_t code[OP_CODE_BYTES], int64_t *distance);
	/* Whether `code` starts with what is usually a function's first or last instruction. */
	bool (*is_function_edge)(const uint8_t code[OP_CODE_BYTES]);
};

extern const struct op_arch op_arch_x86_64, op_arch_i386, op_arch_aarch64;

/* The arch of a process with that word size under a kernel for `machine`; NULL if unsupported. */
const struct op_arch *op_arch_for(uint16_t machine, unsigned word_size);

/* The arch of an ELF file for `machine`; NULL if unsupported. */
const struct op_arch *op_arch_of_machine(uint16_t machine);

/* The sample_regs_user that gives all of its registers. */
uint64_t op_arch_perf_mask(const struct op_arch *arch);

/* For the tables: `reg` was saved at `base + offset`. */
#define OP_SAVED_AT(reg, base, offset)                                                             \
	{                                                                                          \
		(reg), (base), true, 0, (offset)                                                   \
	}

/* For the tables: the CFA is `cfa_base + cfa_offset`, and `values` is an array. */
#define OP_RULE(rule_kind, cfa_base, cfa_offset, values, pc)                                       \
	{                                                                                          \
		.cfa = { .base = (cfa_base), .offset = (cfa_offset) }, .saved = (values),          \
		.kind = (rule_kind), .saved_count = OP_COUNT_OF(values), .return_register = (pc)   \
	}

#endif
