#include "libop/image/unwind_entries.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "libop/base/cursor.h"
#include "libop/base/map.h"

enum {
	FORMAT_BITS = 0x0f,
	RELATIVE_TO_BITS = 0xf0
};

/* libdw splits .eh_frame into entries, but leaves the pointers in them encoded. */
static uint64_t read_encoded(struct op_cursor *in, uint8_t encoding, uint8_t word_size)
{
	switch (encoding & FORMAT_BITS) {
	case DW_EH_PE_absptr:
		return op_cursor_uint(in, word_size);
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

static struct op_cursor cursor_over(const struct op_image_info *info, const void *bytes,
				    size_t size)
{
	struct op_cursor in = op_cursor_over(bytes, size, ".eh_frame");

	in.big_endian = info->big_endian;
	return in;
}

/* How the entries that share this CIE encode their addresses. */
static uint8_t address_encoding(const struct op_image_info *info, const Dwarf_CIE *cie)
{
	struct op_cursor in =
		cursor_over(info, cie->augmentation_data, cie->augmentation_data_size);

	for (const char *letter = cie->augmentation; *letter; letter++) {
		if (*letter == 'R')
			return op_cursor_left(&in) ? op_cursor_u8(&in) : DW_EH_PE_omit;
		if (*letter == 'L')
			op_cursor_u8(&in);
		else if (*letter == 'P')
			read_encoded(&in, op_cursor_u8(&in), info->word_size);
	}
	return DW_EH_PE_absptr;
}

struct op_error *op_unwind_entries_read(const struct op_image *image, op_range_vec *addresses)
{
	OP_AUTO_CLEAR(op_index_map_free) struct op_index_map encodings = { 0 };
	const struct op_image_info *info = op_image_info(image);
	const unsigned char *ident = (unsigned char *)elf_getident(op_image_elf(image), NULL);
	GElf_Shdr header;
	Elf_Data *data = elf_rawdata(op_image_section(image, ".eh_frame", &header), NULL);
	Dwarf_CFI_Entry entry;
	uint32_t *encoding;

	for (Dwarf_Off at = 0, next; data && !dwarf_next_cfi(ident, data, true, at, &next, &entry);
	     at = next) {
		if (dwarf_cfi_cie_p(&entry)) {
			OP_TRY(op_index_map_slot(&encodings, at, address_encoding(info, &entry.cie),
						 &encoding));
			continue;
		}
		encoding = op_index_map_find(&encodings, entry.fde.CIE_pointer);
		if (!encoding)
			continue;

		struct op_cursor in = cursor_over(info, entry.fde.start,
						  (size_t)(entry.fde.end - entry.fde.start));
		uint64_t start = read_encoded(&in, (uint8_t)*encoding, info->word_size);
		uint64_t size = read_encoded(&in, (uint8_t)*encoding, info->word_size);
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
