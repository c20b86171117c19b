#include "config.h" /* bfd.h insists on it */

#include "libop/image/disassembler.h"

#include <dis-asm.h>
#include <inttypes.h>
#include <sys/param.h>

/* libbfd would tell these, but only for the machines that it was built for. */
static const struct machine {
	uint16_t number;
	uint8_t word_size;
	const char *name, *architecture, *little_format, *big_format;
} machines[] = {
	{ EM_X86_64, 8, "x86-64", "i386:x86-64", "elf64-x86-64" },
	{ EM_X86_64, 4, "x32", "i386:x64-32", "elf32-x86-64" },
	{ EM_386, 4, "i386", "i386", "elf32-i386" },
	{ EM_AARCH64, 8, "AArch64", "aarch64", "elf64-littleaarch64", "elf64-bigaarch64" },
	{ EM_PPC, 4, "PowerPC", "powerpc:common", "elf32-powerpcle", "elf32-powerpc" },
	{ EM_PPC64, 8, "PowerPC", "powerpc:common64", "elf64-powerpcle", "elf64-powerpc" },
	{ EM_RISCV, 8, "RISC-V", "riscv:rv64", "elf64-littleriscv", "elf64-bigriscv" },
	{ EM_S390, 8, "s390x", "s390:64-bit", NULL, "elf64-s390" },
	{ EM_SPU, 4, "SPU", "spu:256K", NULL, "elf32-spu" },
};

struct op_disassembler {
	disassemble_info info;
	disassembler_ftype decode;
	char *options;
	struct op_decoded *decoded;
	size_t length; /* of its text */
};

static const struct machine *machine_of(const struct op_image_info *image)
{
	for (size_t i = 0; i < OP_COUNT_OF(machines); i++)
		if (machines[i].number == image->machine &&
		    machines[i].word_size == image->word_size)
			return &machines[i];
	return NULL;
}

const char *op_disassembler_format(const struct op_image_info *image)
{
	const struct machine *machine = machine_of(image);

	if (!machine)
		return "unknown";
	return (image->big_endian ? machine->big_format : machine->little_format) ?: "unknown";
}

OP_PRINTF(2, 0)
static int append(struct op_disassembler *disassembler, const char *format, va_list arguments)
{
	size_t room = OP_INSTRUCTION_TEXT_MAX - disassembler->length;
	int length = vsnprintf(disassembler->decoded->text + disassembler->length, room, format,
			       arguments);

	disassembler->length += MIN((size_t)MAX(length, 0), room - 1);
	return length;
}

OP_PRINTF(2, 3) static int print(void *disassembler, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	int length = append(disassembler, format, arguments);
	va_end(arguments);
	return length;
}

OP_PRINTF(3, 4)
static int print_styled(void *disassembler, enum disassembler_style style, const char *format, ...)
{
	va_list arguments;

	(void)style;
	va_start(arguments, format);
	int length = append(disassembler, format, arguments);
	va_end(arguments);
	return length;
}

static void note_target(bfd_vma address, disassemble_info *info)
{
	struct op_disassembler *disassembler = info->stream;
	struct op_decoded *decoded = disassembler->decoded;

	if (decoded->target_column != OP_NONE) {
		print(disassembler, "%" PRIx64, (uint64_t)address);
		return;
	}
	decoded->target_column = (uint32_t)disassembler->length;
	decoded->target.value = address;
}

struct op_error *op_disassembler_open(const struct op_image_info *image, const char *options,
				      struct op_disassembler **out)
{
	const struct machine *machine = machine_of(image);

	if (!machine)
		return op_error_new(OP_EUNSUPPORTED, "opsis cannot disassemble ELF machine %u",
				    image->machine);
	const bfd_arch_info_type *architecture = bfd_scan_arch(machine->architecture);
	disassembler_ftype decode = architecture
					    ? disassembler(architecture->arch, image->big_endian,
							   architecture->mach, NULL)
					    : NULL;
	if (!decode)
		return op_error_new(OP_EUNSUPPORTED,
				    "this libopcodes cannot disassemble %s code; link opsis with "
				    "one that was configured with --enable-targets=all",
				    machine->name);

	OP_AUTO_FREE char *own_options = NULL;
	if (options)
		OP_TRY_ALLOC(own_options = strdup(options));
	OP_TRY_ALLOC(*out = calloc(1, sizeof(**out)));
	disassemble_info *info = &(*out)->info;
	init_disassemble_info(info, *out, print, print_styled);
	info->arch = architecture->arch;
	info->mach = architecture->mach;
	info->endian = info->endian_code = image->big_endian ? BFD_ENDIAN_BIG : BFD_ENDIAN_LITTLE;
	info->print_address_func = note_target;
	info->disassembler_options = (*out)->options = OP_TAKE(own_options);
	disassemble_init_for_target(info);
	(*out)->decode = decode;
	return NULL;
}

void op_disassembler_close(struct op_disassembler *disassembler)
{
	if (!disassembler)
		return;
	disassemble_free_target(&disassembler->info);
	free(disassembler->options);
	free(disassembler);
}

void op_disassembler_decode(struct op_disassembler *disassembler, struct op_bytes code,
			    struct op_image_addr address, struct op_decoded *decoded)
{
	disassemble_info *info = &disassembler->info;

	disassembler->decoded = decoded;
	disassembler->length = 0;
	decoded->text[0] = '\0';
	decoded->target_column = OP_NONE;
	info->buffer = (bfd_byte *)code.at;
	info->buffer_length = code.size;
	info->buffer_vma = address.value;

	int size = disassembler->decode(address.value, info);
	if (size > 0 && (size_t)size <= code.size)
		decoded->size = (uint32_t)size;
	else
		*decoded = (struct op_decoded){ 1, "(bad)", OP_NONE };
}
