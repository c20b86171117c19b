#include "libop/image/unwind_entries.h"

#include <dwarf.h>

#include "libop/base/map.h"
#include "libop/image/frame_section.h"

enum {
	RELATIVE_TO_BITS = 0xf0
};

struct op_error *op_unwind_entries_read(const struct op_image *image, op_range_vec *addresses)
{
	OP_AUTO_CLEAR(op_index_map_free) struct op_index_map encodings = { 0 };
	GElf_Shdr header;
	Elf_Data *data = elf_rawdata(op_image_section(image, ".eh_frame", &header), NULL);
	struct op_frame_section section = { op_image_elf(image), data, .is_eh_frame = true };
	Dwarf_CFI_Entry entry;
	uint32_t *encoding;

	for (Dwarf_Off at = 0, next = 0; data && op_frame_section_next(&section, &next, &entry);
	     at = next) {
		if (dwarf_cfi_cie_p(&entry)) {
			OP_TRY(op_index_map_slot(&encodings, at,
						 op_frame_section_encoding(&section, &entry.cie),
						 &encoding));
			continue;
		}
		encoding = op_index_map_find(&encodings, entry.fde.CIE_pointer);
		if (!encoding)
			continue;

		struct op_cursor in =
			op_frame_section_cursor(&section, entry.fde.start, entry.fde.end);
		uint64_t start = op_frame_section_pointer(&section, &in, (uint8_t)*encoding);
		uint64_t size = op_frame_section_pointer(&section, &in, (uint8_t)*encoding);
		if ((*encoding & RELATIVE_TO_BITS) == DW_EH_PE_pcrel)
			start += header.sh_addr +
				 (uint64_t)(entry.fde.start - (const uint8_t *)data->d_buf);
		else if (*encoding & RELATIVE_TO_BITS)
			continue;
		if (!in.failed && size && size <= UINT64_MAX - start)
			OP_TRY(op_vec_push(addresses, (struct op_range){ start, start + size }));
	}
	return NULL;
}
