/* What prologue.c and epilogue.c share of decoding x86 code. It needs Zydis. */
#ifndef OP_UNWINDER_X86_CODE_H
#define OP_UNWINDER_X86_CODE_H

#include <Zydis/Zydis.h>
#include <elf.h>

#include "daemon/pipeline/unwinder/arch.h"

/* The general registers, by their DWARF numbers. */
enum {
	OP_X86_REGISTERS = 16,
	OP_X86_NO_REGISTER = OP_X86_REGISTERS,
};

struct op_x86_instruction {
	ZydisDecoderContext context;
	ZydisDecodedInstruction is;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT]; /* see op_x86_read_operands() */
};

/* False for another kind of machine. */
static inline bool op_x86_decoder(const struct op_arch *arch, ZydisDecoder *decoder)
{
	bool is_wide = arch->machine == EM_X86_64;

	ZydisDecoderInit(decoder,
			 is_wide ? ZYDIS_MACHINE_MODE_LONG_64 : ZYDIS_MACHINE_MODE_LEGACY_32,
			 is_wide ? ZYDIS_STACK_WIDTH_64 : ZYDIS_STACK_WIDTH_32);
	return is_wide || arch->machine == EM_386;
}

static inline bool op_x86_read(const ZydisDecoder *decoder, struct op_bytes code, size_t offset,
			       struct op_x86_instruction *instruction)
{
	return offset < code.size &&
	       ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(decoder, &instruction->context,
							  (const char *)code.at + offset,
							  code.size - offset, &instruction->is));
}

/* This takes as long again. False if they are not needed, since only flags are written. */
static inline bool op_x86_read_operands(const ZydisDecoder *decoder,
					struct op_x86_instruction *instruction)
{
	ZydisMnemonic mnemonic = instruction->is.mnemonic;

	instruction->operands[0].type = instruction->operands[1].type = ZYDIS_OPERAND_TYPE_UNUSED;
	return mnemonic != ZYDIS_MNEMONIC_CMP && mnemonic != ZYDIS_MNEMONIC_TEST &&
	       mnemonic != ZYDIS_MNEMONIC_NOP &&
	       ZYAN_SUCCESS(ZydisDecoderDecodeOperands(decoder, &instruction->context,
						       &instruction->is, instruction->operands,
						       instruction->is.operand_count));
}

/* Whether control never passes to the next instruction. */
static inline bool op_x86_ends_run(const ZydisDecodedInstruction *instruction)
{
	return instruction->meta.category == ZYDIS_CATEGORY_RET ||
	       instruction->meta.category == ZYDIS_CATEGORY_UNCOND_BR ||
	       instruction->mnemonic == ZYDIS_MNEMONIC_UD2 ||
	       instruction->mnemonic == ZYDIS_MNEMONIC_HLT;
}

/* The register that `named` is a part of. */
static inline unsigned op_x86_register(const struct op_arch *arch, ZydisRegister named)
{
	static const uint8_t numbers_64[] = {
		0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15
	};
	ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, named);

	if (whole < ZYDIS_REGISTER_RAX || whole > ZYDIS_REGISTER_R15)
		return OP_X86_NO_REGISTER;
	return arch->word_size == 8 ? numbers_64[whole - ZYDIS_REGISTER_RAX]
				    : (unsigned)(whole - ZYDIS_REGISTER_RAX);
}

static inline unsigned op_x86_whole_register(const struct op_arch *arch,
					     const ZydisDecodedOperand *operand)
{
	return operand->type == ZYDIS_OPERAND_TYPE_REGISTER && operand->size == 8 * arch->word_size
		       ? op_x86_register(arch, operand->reg.value)
		       : OP_X86_NO_REGISTER;
}

static inline unsigned op_x86_written_register(const struct op_arch *arch,
					       const ZydisDecodedOperand *operand)
{
	return operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
			       operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE
		       ? op_x86_register(arch, operand->reg.value)
		       : OP_X86_NO_REGISTER;
}

#endif
