#include "libjit/convert/eh_frame.h"

#include <dwarf.h>

#include "libop/base/cursor.h"
#include "libop/image/cfi.h"

/* `in` is after the CIE's id. V8 writes "zLR", and the others "zR". */
static bool has_relative_addresses(struct op_cursor in)
{
	uint8_t version = op_cursor_u8(&in);
	const char *augmentation = op_cursor_string(&in);
	bool has_lsda = !strcmp(augmentation, "zLR");

	/* The two alignments, the return register and the size of what follows. */
	for (int field = 0; field < 4; field++)
		op_cursor_varint(&in);
	op_cursor_bytes(&in, has_lsda);
	return (version == 1 || version == 3) && (has_lsda || !strcmp(augmentation, "zR")) &&
	       op_cursor_u8(&in) == (DW_EH_PE_pcrel | DW_EH_PE_sdata4);
}

size_t op_eh_frame_count(struct op_bytes section)
{
	struct op_cursor in = op_cursor_over(section.at, section.size, ".eh_frame");
	size_t count = 0;

	for (uint32_t length; (length = op_cursor_u32(&in));) {
		struct op_cursor entry = op_cursor_slice(&in, length);

		count += op_cursor_u32(&entry) != 0;
	}
	return count;
}

/*
 * Writers reckon addresses for where perf would put the section, and not all of them rightly. So
 * the first entry is taken to start at the method, and the others keep their distance from it.
 */
void op_eh_frame_append(const struct op_code_event *method, struct op_image_addr start,
			struct op_image_addr section, struct op_buffer *out)
{
	struct op_cursor in = op_cursor_over(method->eh_frame, method->eh_frame_size, ".eh_frame");
	size_t begin = out->size, cie = SIZE_MAX;
	bool has_fde = false, is_sound = true;
	uint32_t shift = 0;

	for (uint32_t length; is_sound && op_cursor_left(&in) && (length = op_cursor_u32(&in));) {
		size_t at = in.position;
		struct op_cursor entry = op_cursor_slice(&in, length);
		uint32_t back_to_cie = op_cursor_u32(&entry);

		op_buffer_uint(out, length, sizeof(length));
		op_buffer_uint(out, back_to_cie, sizeof(back_to_cie));
		if (back_to_cie) {
			uint32_t address = op_cursor_u32(&entry);

			if (!OP_EXCHANGE(has_fde, true))
				shift = (uint32_t)(start.value - section.value - out->size) -
					address;
			op_buffer_uint(out, address + shift, sizeof(address));
			is_sound = at - back_to_cie == cie;
		} else {
			cie = at - sizeof(length);
			is_sound = has_relative_addresses(entry);
		}
		is_sound &= !in.failed && !entry.failed;
		if (is_sound)
			op_buffer_bytes(out, entry.bytes + entry.position, op_cursor_left(&entry));
	}
	if (!is_sound || !has_fde)
		out->size = begin;
}

struct op_error *op_eh_frame_rule(const struct op_code_event *method, uint32_t offset,
				  uint16_t machine, unsigned register_count, struct op_pool *pool,
				  const struct op_rule **rule)
{
	OP_AUTO_BUFFER struct op_buffer section = { 0 };
	struct op_image_addr start = { 1 << 20 };

	*rule = NULL;
	op_eh_frame_append(method, start, (struct op_image_addr){ 0 }, &section);
	if (!section.size)
		return op_buffer_check(&section);
	op_buffer_uint(&section, 0, sizeof(uint32_t));
	OP_TRY(op_buffer_check(&section));
	return op_cfi_rule_in((struct op_bytes){ section.bytes, section.size }, machine,
			      (struct op_image_addr){ start.value + offset }, register_count, pool,
			      rule);
}
