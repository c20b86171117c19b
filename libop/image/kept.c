#include "libop/image/kept.h"

#include <fnmatch.h>

#include "libop/image/layout.h"

/* Code that is writable has data in it. */
static bool is_kept(const GElf_Shdr *section, const char *name)
{
	static const uint32_t types[] = { SHT_SYMTAB,	   SHT_DYNSYM,	     SHT_STRTAB,
					  SHT_NOTE,	   SHT_SYMTAB_SHNDX, SHT_RELA,
					  SHT_REL,	   SHT_GNU_versym,   SHT_GNU_verdef,
					  SHT_GNU_verneed, SHT_GNU_HASH,     SHT_HASH };

	for (size_t i = 0; i < OP_COUNT_OF(types); i++)
		if (section->sh_type == types[i])
			return true;
	return section->sh_type != SHT_NOBITS &&
	       ((section->sh_flags & (SHF_EXECINSTR | SHF_WRITE)) == SHF_EXECINSTR ||
		(name && !fnmatch(".@(eh_frame|debug_|zdebug_|gnu_debug)*", name, FNM_EXTMATCH)));
}

struct op_error *op_image_kept_parts(const struct op_image *image, op_range_vec *parts)
{
	const struct op_image_info *info = op_image_info(image);
	struct op_elf_layout layout = { 0 };
	uint8_t header[sizeof(Elf64_Ehdr)];
	Elf *elf = op_image_elf(image);
	size_t names = 0, count = 0;
	GElf_Shdr section;
	GElf_Phdr load;

	if (!op_image_read(image, (struct op_file_offset){ 0 }, header, sizeof(header)) ||
	    !op_elf_layout_begin(&layout, header, sizeof(header)))
		return op_error_new(OP_ECORRUPT, "%s has changed", info->source.path);
	elf_getshdrstrndx(elf, &names);
	elf_getshdrnum(elf, &count);
	layout.section_table.end =
		layout.section_table.start + gelf_fsize(elf, ELF_T_SHDR, count, EV_CURRENT);
	OP_TRY(op_vec_push(parts, layout.header));
	OP_TRY(op_vec_push(parts, layout.program_table));
	OP_TRY(op_vec_push(parts, layout.section_table));

	for (Elf_Scn *each = NULL; (each = elf_nextscn(elf, each));)
		if (gelf_getshdr(each, &section) && section.sh_offset <= info->source.size &&
		    section.sh_size <= info->source.size - section.sh_offset &&
		    is_kept(&section, elf_strptr(elf, names, section.sh_name)))
			OP_TRY(op_vec_push(
				parts, (struct op_range){ section.sh_offset,
							  section.sh_offset + section.sh_size }));
	for (int i = 0; !count && gelf_getphdr(elf, i, &load); i++)
		if (load.p_type == PT_LOAD && (load.p_flags & (PF_X | PF_W)) == PF_X &&
		    load.p_offset <= info->source.size &&
		    load.p_filesz <= info->source.size - load.p_offset)
			OP_TRY(op_vec_push(
				parts,
				(struct op_range){ load.p_offset, load.p_offset + load.p_filesz }));
	return NULL;
}
