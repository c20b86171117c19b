#include <elf.h>
#include <string.h>

#include "daemon/pipeline/unwinder/arch.h"
#include "libop/base/cleanup.h"
#include "libop/base/cursor.h"

enum {
	RAX,
	RDX,
	RCX,
	RBX,
	RSI,
	RDI,
	RBP,
	RSP,
	R8,
	R9,
	R10,
	R11,
	R12,
	R13,
	R14,
	R15,
	RIP
};
enum {
	EAX,
	ECX,
	EDX,
	EBX,
	ESP,
	EBP,
	ESI,
	EDI,
	EIP
};

/* The length of `call r/m`: opcode, ModRM, perhaps SIB, perhaps a displacement. */
static size_t indirect_call_length(uint8_t modrm, uint8_t sib)
{
	unsigned mod = modrm >> 6, rm = modrm & 7;
	bool has_sib = mod != 3 && rm == 4;
	bool absolute = mod == 0 && (has_sib ? sib & 7 : rm) == 5;

	return 2U + has_sib + (mod == 1) + (mod == 2 || absolute ? 4U : 0U);
}

static enum op_call call_before(const uint8_t code[OP_CODE_BYTES], int64_t *distance)
{
	struct op_cursor direct = op_cursor_over(code + OP_CODE_BYTES - 5, 5, "code");

	if (op_cursor_u8(&direct) == 0xe8) {
		*distance = op_sign_extend(op_cursor_u32(&direct), 32);
		return OP_CALL_DIRECT;
	}
	for (size_t length = 2; length < OP_CODE_BYTES; length++) {
		const uint8_t *at = code + OP_CODE_BYTES - length;

		if (at[0] == 0xff && (at[1] >> 3 & 7) == 2 &&
		    indirect_call_length(at[1], length > 2 ? at[2] : 0) == length)
			return OP_CALL_INDIRECT;
	}
	return OP_CALL_NONE;
}

static bool jump_at(const uint8_t code[OP_CODE_BYTES], int64_t *distance)
{
	struct op_cursor in = op_cursor_over(code, OP_CODE_BYTES, "code");
	uint8_t opcode = op_cursor_u8(&in);
	size_t size = 4;

	if (opcode == 0xeb || opcode >> 4 == 7)
		size = 1;
	else if (opcode != 0xe9 && !(opcode == 0x0f && op_cursor_u8(&in) >> 4 == 8))
		return false;
	*distance = op_sign_extend(op_cursor_uint(&in, size), 8 * (unsigned)size);
	*distance += (int64_t)in.position;
	return true;
}

static bool is_function_edge(const uint8_t code[OP_CODE_BYTES])
{
	enum {
		PUSH_FRAME_POINTER = 0x55,
		RETURN = 0xc3
	};
	static const uint8_t end_branch[] = { 0xf3, 0x0f, 0x1e };

	return code[0] == PUSH_FRAME_POINTER || code[0] == RETURN ||
	       !memcmp(code, end_branch, sizeof(end_branch));
}

static const struct op_rule_value return_64[] = { OP_SAVED_AT(RIP, OP_BASE_CFA, -8) };
static const struct op_rule_value frame_64[] = { OP_SAVED_AT(RBP, OP_BASE_CFA, -16),
						 OP_SAVED_AT(RIP, OP_BASE_CFA, -8) };
static const struct op_rule frameless_64[] = {
	OP_RULE(OP_RULE_CALL, RSP, 8, return_64, RIP),
	OP_RULE(OP_RULE_CALL, RSP, 16, return_64, RIP),
	OP_RULE(OP_RULE_CALL, RSP, 24, return_64, RIP),
};

/* A signal rule's CFA is the kernel's struct sigcontext, and these are its words. */
#define WORD_64(reg, index) OP_SAVED_AT(reg, OP_BASE_CFA, 8 * (index))
static const struct op_rule_value sigcontext_64[] = {
	WORD_64(R8, 0),	  WORD_64(R9, 1),   WORD_64(R10, 2),  WORD_64(R11, 3),	WORD_64(R12, 4),
	WORD_64(R13, 5),  WORD_64(R14, 6),  WORD_64(R15, 7),  WORD_64(RDI, 8),	WORD_64(RSI, 9),
	WORD_64(RBP, 10), WORD_64(RBX, 11), WORD_64(RDX, 12), WORD_64(RAX, 13), WORD_64(RCX, 14),
	WORD_64(RSP, 15), WORD_64(RIP, 16),
};
static const struct op_sigreturn sigreturns_64[] = {
	/* mov $15, %rax; syscall */
	{ "\x48\xc7\xc0\x0f\0\0\0\x0f", 8, OP_RULE(OP_RULE_SIGNAL, RSP, 40, sigcontext_64, RIP) },
};

/* nop; call runtime.goexit1; nop. The planted return address is that of the call. */
static bool is_goexit(const uint8_t *code)
{
	return code[0] == 0x90 && code[1] == 0xe8 && code[6] == 0x90;
}

const struct op_arch op_arch_x86_64 = {
	.machine = EM_X86_64,
	.word_size = 8,
	.register_count = RIP + 1,
	.pc = RIP,
	.sp = RSP,
	.fp = RBP,
	.callee_saved = 1 << RBX | 1 << RBP | 1 << R12 | 1 << R13 | 1 << R14 | 1 << R15,
	.code_address_mask = UINT64_MAX,
	.perf_numbers =
		(const uint8_t[]){ 0, 3, 2, 1, 4, 5, 6, 7, 16, 17, 18, 19, 20, 21, 22, 23, 8 },
	.frame_pointer_rule = OP_RULE(OP_RULE_CALL, RBP, 16, frame_64, RIP),
	.frame_pointer_gives_sp = true,
	.frameless_rules = frameless_64,
	.frameless_count = OP_COUNT_OF(frameless_64),
	.sigreturns = sigreturns_64,
	.sigreturn_count = OP_COUNT_OF(sigreturns_64),
	.is_goexit = is_goexit,
	.coroutine_root = "\x48\x89\xdc", /* mov %rbx, %rsp */
	.call_before = call_before,
	.jump_at = jump_at,
	.is_function_edge = is_function_edge,
};

static const struct op_rule_value return_32[] = { OP_SAVED_AT(EIP, OP_BASE_CFA, -4) };
static const struct op_rule_value frame_32[] = { OP_SAVED_AT(EBP, OP_BASE_CFA, -8),
						 OP_SAVED_AT(EIP, OP_BASE_CFA, -4) };
static const struct op_rule frameless_32[] = {
	OP_RULE(OP_RULE_CALL, ESP, 4, return_32, EIP),
	OP_RULE(OP_RULE_CALL, ESP, 8, return_32, EIP),
	OP_RULE(OP_RULE_CALL, ESP, 12, return_32, EIP),
};

#define WORD_32(reg, index) OP_SAVED_AT(reg, OP_BASE_CFA, 4 * (index))
static const struct op_rule_value sigcontext_32[] = {
	WORD_32(EDI, 4), WORD_32(ESI, 5),  WORD_32(EBP, 6),  WORD_32(ESP, 7),  WORD_32(EBX, 8),
	WORD_32(EDX, 9), WORD_32(ECX, 10), WORD_32(EAX, 11), WORD_32(EIP, 14),
};
static const struct op_sigreturn sigreturns_32[] = {
	/* mov $173, %eax; int $0x80 */
	{ "\xb8\xad\0\0\0\xcd\x80", 7, OP_RULE(OP_RULE_SIGNAL, ESP, 160, sigcontext_32, EIP) },
	/* pop %eax; mov $119, %eax; int $0x80 */
	{ "\x58\xb8\x77\0\0\0\xcd\x80", 8, OP_RULE(OP_RULE_SIGNAL, ESP, 4, sigcontext_32, EIP) },
};

const struct op_arch op_arch_i386 = {
	.machine = EM_386,
	.word_size = 4,
	.register_count = EIP + 1,
	.pc = EIP,
	.sp = ESP,
	.fp = EBP,
	.callee_saved = 1 << EBX | 1 << EBP | 1 << ESI | 1 << EDI,
	.code_address_mask = UINT32_MAX,
	.perf_numbers = (const uint8_t[]){ 0, 2, 3, 1, 7, 6, 4, 5, 8 },
	.frame_pointer_rule = OP_RULE(OP_RULE_CALL, EBP, 8, frame_32, EIP),
	.frame_pointer_gives_sp = true,
	.frameless_rules = frameless_32,
	.frameless_count = OP_COUNT_OF(frameless_32),
	.sigreturns = sigreturns_32,
	.sigreturn_count = OP_COUNT_OF(sigreturns_32),
	.call_before = call_before,
	.jump_at = jump_at,
	.is_function_edge = is_function_edge,
};
