#include "daemon/pipeline/unwinder/arch.h"

#include <elf.h>

const struct op_arch *op_arch_for(uint16_t machine, unsigned word_size)
{
	if (machine == EM_X86_64 || machine == EM_386)
		return word_size == 8 ? &op_arch_x86_64 : &op_arch_i386;
	return machine == EM_AARCH64 && word_size == 8 ? &op_arch_aarch64 : NULL;
}

const struct op_arch *op_arch_of_machine(uint16_t machine)
{
	return op_arch_for(machine, machine == EM_386 ? 4 : 8);
}

uint64_t op_arch_perf_mask(const struct op_arch *arch)
{
	uint64_t mask = 0;

	for (unsigned reg = 0; reg < arch->register_count; reg++)
		mask |= op_register_bit(arch->perf_numbers[reg]);
	return mask;
}
