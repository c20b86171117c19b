#include "libop/image/kept.h"

#include <fnmatch.h>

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

/* In a damaged image, a part may be said to lie outside it. */
static struct op_error *add_part(const struct op_image *image, uint64_t offset, uint64_t size,
				 op_range_vec *parts)
{
	uint64_t whole = op_image_info(image)->source.size;

	if (offset > whole || size > whole - offset)
		return NULL;
	return op_vec_push(parts, (struct op_range){ offset, offset + size });
}

struct op_error *op_image_kept_parts(const struct op_image *image, op_range_vec *parts)
{
	Elf *elf = op_image_elf(image);
	size_t names = 0, sections = 0, programs = 0;
	GElf_Ehdr header = { 0 };
	GElf_Shdr section;
	GElf_Phdr load;

	gelf_getehdr(elf, &header);
	elf_getshdrstrndx(elf, &names);
	elf_getshdrnum(elf, &sections);
	elf_getphdrnum(elf, &programs);
	OP_TRY(add_part(image, 0, gelf_fsize(elf, ELF_T_EHDR, 1, EV_CURRENT), parts));
	OP_TRY(add_part(image, header.e_phoff, gelf_fsize(elf, ELF_T_PHDR, programs, EV_CURRENT),
			parts));
	OP_TRY(add_part(image, header.e_shoff, gelf_fsize(elf, ELF_T_SHDR, sections, EV_CURRENT),
			parts));

	for (Elf_Scn *each = NULL; (each = elf_nextscn(elf, each));)
		if (gelf_getshdr(each, &section) &&
		    is_kept(&section, elf_strptr(elf, names, section.sh_name)))
			OP_TRY(add_part(image, section.sh_offset, section.sh_size, parts));
	for (int i = 0; !sections && gelf_getphdr(elf, i, &load); i++)
		if (load.p_type == PT_LOAD && (load.p_flags & (PF_X | PF_W)) == PF_X)
			OP_TRY(add_part(image, load.p_offset, load.p_filesz, parts));
	return NULL;
}
