#include <elf.h>

#include "daemon/pipeline/unwinder/arch.h"
#include "libop/base/cleanup.h"
#include "libop/base/cursor.h"

enum {
	X19 = 19,
	FP = 29,
	LR,
	SP,
	PC
};

static uint32_t instruction_at(const uint8_t *code)
{
	struct op_cursor in = op_cursor_over(code, 4, "code");

	return op_cursor_u32(&in);
}

static enum op_call call_before(const uint8_t code[OP_CODE_BYTES], int64_t *distance)
{
	uint32_t instruction = instruction_at(code + OP_CODE_BYTES - 4);

	if ((instruction & 0xfc000000) == 0x94000000) { /* bl */
		*distance = 4 * op_sign_extend(instruction, 26) - 4;
		return OP_CALL_DIRECT;
	}
	/* blr, with or without authentication */
	return (instruction & 0xfefff000) == 0xd63f0000 ? OP_CALL_INDIRECT : OP_CALL_NONE;
}

static bool jump_at(const uint8_t code[OP_CODE_BYTES], int64_t *distance)
{
	uint32_t instruction = instruction_at(code);

	*distance = 4 * op_sign_extend(instruction, 26);
	return (instruction & 0xfc000000) == 0x14000000; /* b */
}

static bool is_function_edge(const uint8_t code[OP_CODE_BYTES])
{
	uint32_t instruction = instruction_at(code);

	return instruction == 0xd65f03c0 ||		 /* ret */
	       instruction == 0xd503233f ||		 /* paciasp */
	       instruction == 0xd503245f ||		 /* bti c */
	       (instruction & 0xffc07fff) == 0xa9807bfd; /* stp x29, x30, [sp, #-N]! */
}

static const struct op_rule_value frame[] = { OP_SAVED_AT(FP, OP_BASE_CFA, -16),
					      OP_SAVED_AT(LR, OP_BASE_CFA, -8) };
static const struct op_rule frameless[] = { { .cfa = { .base = SP }, .return_register = LR } };

/* The registers of struct sigcontext, past a siginfo and the head of a ucontext. */
enum {
	SAVED_REGISTERS = 128 + 176 + 8
};
#define WORD(reg) OP_SAVED_AT(reg, OP_BASE_CFA, 8 * (reg))
static const struct op_rule_value sigcontext[] = {
	WORD(19), WORD(20), WORD(21), WORD(22), WORD(23), WORD(24), WORD(25),
	WORD(26), WORD(27), WORD(28), WORD(FP), WORD(LR), WORD(SP), WORD(PC),
};
static const struct op_sigreturn sigreturns[] = {
	/* mov x8, #139; svc #0 */
	{ "\x68\x11\x80\xd2\x01\0\0\xd4", 8,
	  OP_RULE(OP_RULE_SIGNAL, SP, SAVED_REGISTERS, sigcontext, PC) },
};

const struct op_arch op_arch_aarch64 = {
	.machine = EM_AARCH64,
	.word_size = 8,
	.register_count = PC + 1,
	.pc = PC,
	.sp = SP,
	.fp = FP,
	.callee_saved = (UINT64_C(1) << LR) - (UINT64_C(1) << X19),
	/* Pointer authentication signs a return address in the bits above these. */
	.code_address_mask = (UINT64_C(1) << 48) - 1,
	.perf_numbers = (const uint8_t[]){ 0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10,
					   11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21,
					   22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32 },
	.frame_pointer_rule = OP_RULE(OP_RULE_CALL, FP, 16, frame, LR),
	/* The frame record may sit anywhere in its frame. */
	.frame_pointer_gives_sp = false,
	.frameless_rules = frameless,
	.frameless_count = OP_COUNT_OF(frameless),
	.sigreturns = sigreturns,
	.sigreturn_count = OP_COUNT_OF(sigreturns),
	.call_before = call_before,
	.jump_at = jump_at,
	.is_function_edge = is_function_edge,
};
