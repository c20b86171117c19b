/* Sections by name, for an ELF handle that is no image's. */
#ifndef OP_IMAGE_ELF_SECTION_H
#define OP_IMAGE_ELF_SECTION_H

#include <gelf.h>

/* As op_image_section(). */
Elf_Scn *op_elf_section(Elf *elf, const char *name, GElf_Shdr *header);

#endif
