#include "testsuite/fuzz/elf_file.h"

#include <dwarf.h>
#include <fcntl.h>
#include <gelf.h>
#include <sys/param.h>

#define SECTION_NAMES "\0.text\0.eh_frame\0.shstrtab"

static void put_entry(struct op_buffer *out, uint32_t id, struct op_bytes start,
		      struct op_bytes rest)
{
	size_t size = sizeof(id) + start.size + rest.size;

	op_buffer_uint(out, roundup(size, sizeof(id)), 4);
	op_buffer_uint(out, id, sizeof(id));
	op_buffer_bytes(out, start.at, start.size);
	op_buffer_bytes(out, rest.at, rest.size);
	op_buffer_uint(out, DW_CFA_nop, roundup(size, sizeof(id)) - size);
}

/* A common entry that says nothing, and one for the function. */
static void put_entries(struct fuzz_program *program, uint32_t start, enum fuzz_entry entry,
			struct op_bytes rules)
{
	const struct op_arch *arch = program->arch;
	struct op_buffer *out = &program->eh_frame;
	struct op_bytes version = entry == FUZZ_SIGNAL_ENTRY ? (struct op_bytes){ "\1zRS", 5 }
							     : (struct op_bytes){ "\1zR", 4 };
	uint8_t factors[] = { 1, 0x80 - arch->word_size,
			      arch->machine == EM_AARCH64 ? 30 : arch->pc, 1, DW_EH_PE_udata4 };
	uint32_t range[] = { htole32(FUZZ_CODE_OFFSET + start),
			     htole32((uint32_t)program->code.size - start), 0 };
	size_t common = out->size;

	put_entry(out, 0, version, (struct op_bytes){ factors, sizeof(factors) });
	put_entry(out, (uint32_t)(out->size + 4 - common),
		  (struct op_bytes){ range, 2 * sizeof(*range) + 1 }, rules);
}

void fuzz_program_add(struct fuzz_program *program, struct op_bytes code, enum fuzz_entry entry,
		      struct op_bytes rules)
{
	size_t start = program->code.size;

	op_buffer_bytes(&program->code, code.at, code.size);
	do
		op_buffer_uint(&program->code, 0xcc, 1);
	while (program->code.size % FUZZ_FUNCTION_SIZE);
	if (entry != FUZZ_NO_ENTRY)
		put_entries(program, (uint32_t)start, entry, rules);
}

/* Returns where it ends. */
static uint64_t add_section(Elf *elf, GElf_Shdr header, struct op_bytes bytes)
{
	Elf_Scn *section = elf_newscn(elf);
	Elf_Data *data = elf_newdata(section);

	FUZZ_REQUIRE(data);
	data->d_buf = (void *)bytes.at;
	data->d_size = header.sh_size = bytes.size;
	data->d_align = header.sh_addralign = 1;
	header.sh_addr = header.sh_flags ? header.sh_offset : 0;
	FUZZ_REQUIRE(gelf_update_shdr(section, &header));
	return roundup(header.sh_offset + bytes.size, sizeof(uint64_t));
}

static void fill(Elf *elf, struct fuzz_program *program)
{
	GElf_Ehdr header = { .e_ident = { [EI_DATA] = ELFDATA2LSB },
			     .e_type = ET_DYN,
			     .e_machine = program->arch->machine,
			     .e_version = EV_CURRENT,
			     .e_phoff = sizeof(header),
			     .e_phnum = 1,
			     .e_shstrndx = 3 };

	FUZZ_REQUIRE(gelf_newehdr(elf, program->arch->word_size == 8 ? ELFCLASS64 : ELFCLASS32));
	FUZZ_REQUIRE(gelf_newphdr(elf, 1));
	op_buffer_uint(&program->eh_frame, 0, 4);
	uint64_t end = add_section(
		elf, (GElf_Shdr){ 1, SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR, 0, FUZZ_CODE_OFFSET },
		fuzz_bytes_of(&program->code));
	end = add_section(elf, (GElf_Shdr){ 7, SHT_PROGBITS, SHF_ALLOC, 0, end },
			  fuzz_bytes_of(&program->eh_frame));
	header.e_shoff = add_section(elf, (GElf_Shdr){ 17, SHT_STRTAB, 0, 0, end },
				     (struct op_bytes){ SECTION_NAMES, sizeof(SECTION_NAMES) });
	FUZZ_REQUIRE(gelf_update_phdr(
		elf, 0, &(GElf_Phdr){ PT_LOAD, PF_R | PF_X, .p_filesz = end, .p_memsz = end }));
	header.e_ehsize = (uint16_t)gelf_fsize(elf, ELF_T_EHDR, 1, EV_CURRENT);
	header.e_phentsize = (uint16_t)gelf_fsize(elf, ELF_T_PHDR, 1, EV_CURRENT);
	header.e_shentsize = (uint16_t)gelf_fsize(elf, ELF_T_SHDR, 1, EV_CURRENT);
	FUZZ_REQUIRE(gelf_update_ehdr(elf, &header));
	elf_flagelf(elf, ELF_C_SET, ELF_F_LAYOUT);
}

void fuzz_program_write(struct fuzz_program *program, const char *path)
{
	OP_AUTO_CLOSE int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);

	elf_version(EV_CURRENT);
	Elf *elf = elf_begin(fd, ELF_C_WRITE, NULL);
	FUZZ_REQUIRE(elf);
	fill(elf, program);
	FUZZ_REQUIRE(elf_update(elf, ELF_C_WRITE) > 0);
	elf_end(elf);
	op_buffer_free(&program->code);
	op_buffer_free(&program->eh_frame);
}
