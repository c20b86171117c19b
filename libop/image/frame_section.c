#include "libop/image/frame_section.h"

#include <dwarf.h>

enum {
	FORMAT_BITS = 0x0f
};

static const unsigned char *ident_of(const struct op_frame_section *section)
{
	return (const unsigned char *)elf_getident(section->elf, NULL);
}

bool op_frame_section_next(const struct op_frame_section *section, Dwarf_Off *offset,
			   Dwarf_CFI_Entry *entry)
{
	return section->data && !dwarf_next_cfi(ident_of(section), section->data,
						section->is_eh_frame, *offset, offset, entry);
}

struct op_cursor op_frame_section_cursor(const struct op_frame_section *section,
					 const uint8_t *start, const uint8_t *end)
{
	struct op_cursor in =
		op_cursor_over(start, end > start ? (size_t)(end - start) : 0, "unwind entries");

	in.big_endian = ident_of(section)[EI_DATA] == ELFDATA2MSB;
	return in;
}

uint64_t op_frame_section_pointer(const struct op_frame_section *section, struct op_cursor *in,
				  uint8_t encoding)
{
	switch (encoding & FORMAT_BITS) {
	case DW_EH_PE_absptr:
		return op_cursor_uint(in, ident_of(section)[EI_CLASS] == ELFCLASS64 ? 8 : 4);
	case DW_EH_PE_udata4:
		return op_cursor_u32(in);
	case DW_EH_PE_sdata4:
		return (uint64_t)op_sign_extend(op_cursor_u32(in), 32);
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		return op_cursor_u64(in);
	default:
		in->failed = true;
		return 0;
	}
}

uint8_t op_frame_section_encoding(const struct op_frame_section *section, const Dwarf_CIE *cie)
{
	const uint8_t *data = cie->augmentation_data;
	struct op_cursor in = op_frame_section_cursor(
		section, data, data ? data + cie->augmentation_data_size : NULL);

	for (const char *letter = cie->augmentation; *letter; letter++) {
		if (*letter == 'R')
			return op_cursor_left(&in) ? op_cursor_u8(&in) : DW_EH_PE_omit;
		if (*letter == 'L')
			op_cursor_u8(&in);
		else if (*letter == 'P')
			op_frame_section_pointer(section, &in, op_cursor_u8(&in));
	}
	return DW_EH_PE_absptr;
}
