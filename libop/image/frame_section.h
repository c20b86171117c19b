/* The bytes of .eh_frame or .debug_frame. libdw splits them into entries, but decodes no pointer.
 */
#ifndef OP_IMAGE_FRAME_SECTION_H
#define OP_IMAGE_FRAME_SECTION_H

#include <elfutils/libdw.h>

#include "libop/base/cursor.h"

struct op_frame_section {
	Elf *elf;
	Elf_Data *data; /* may be NULL */
	bool is_eh_frame;
};

/* The entry at `*offset`, which moves on unless there is no telling where the next one starts. */
bool op_frame_section_next(const struct op_frame_section *section, Dwarf_Off *offset,
			   Dwarf_CFI_Entry *entry);

/* A cursor in the section's byte order. */
struct op_cursor op_frame_section_cursor(const struct op_frame_section *section,
					 const uint8_t *start, const uint8_t *end);

/* How the entries that share this CIE encode their addresses: DW_EH_PE_*. */
uint8_t op_frame_section_encoding(const struct op_frame_section *section, const Dwarf_CIE *cie);

/* The number that is stored, whatever it is relative to. A rare format fails `in`. */
uint64_t op_frame_section_pointer(const struct op_frame_section *section, struct op_cursor *in,
				  uint8_t encoding);

#endif
