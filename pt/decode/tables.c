#include "pt/decode/tables.h"

#include <sys/param.h>

enum {
	RET = 0xc3,
	RET_AND_POP = 0xc2,
	NO_TRACK = 0x3e,
	JUMP = 0xff,
	TO_REGISTER = 0xe0,
	REGISTER_BITS = 7,
	JUMP_SIZE = 2,
	MOST_PADDING = 3,

	MAGIC_SIZE = 4,
	GUID_SIZE = 16,
	OWN_SIGNATURE_SIZE = 16,
	SLOTS = 256,
	OLD_SLOTS = 16,
	MARK_SLOT_SIZE = 4,

	/* Both magic words have this byte here, and it is rare in code. */
	RARE_BYTE = 0xde,
	RARE_BYTE_TO_TABLE = 2,

	CHUNK = 128 << 10,
	MARGIN = 2 << 10, /* read on both sides of a chunk; it holds any table and its jump */
};

/* Part of an image's code. */
struct window {
	const uint8_t *bytes;
	size_t size;
	uint64_t offset;
};

static bool ends_with(const struct window *window, size_t end, const void *bytes, size_t size)
{
	return end >= size && end <= window->size &&
	       !memcmp(window->bytes + end - size, bytes, size);
}

static bool has_guid(const struct window *window, size_t start)
{
	static const uint8_t guid[GUID_SIZE] = { [4] = 1, [8] = 2, [12] = 3 };

	return ends_with(window, start - MAGIC_SIZE, guid, sizeof(guid));
}

static uint32_t count_slots(const struct window *window, size_t start, uint32_t slot_size)
{
	uint32_t count = 0;

	while (count < SLOTS &&
	       ends_with(window, start + (size_t)(count + 1) * slot_size,
			 (const uint8_t[]){ RET, RET_AND_POP, (uint8_t)count, 0 }, slot_size))
		count++;
	return count;
}

static struct op_pt_table table_at(const struct window *window, size_t start, uint32_t slots,
				   uint32_t slot_size)
{
	struct op_pt_table table = { slots, slot_size, { window->offset + start } };
	size_t signature = start - MAGIC_SIZE - (has_guid(window, start) ? GUID_SIZE : 0);

	for (size_t back = JUMP_SIZE; back <= MIN(JUMP_SIZE + MOST_PADDING, signature); back++) {
		const uint8_t *code = window->bytes + signature - back;

		if (code[0] == JUMP && (code[1] & ~REGISTER_BITS) == TO_REGISTER) {
			/* A breakpoint must be on an instruction's first byte. */
			back += back < signature && code[-1] == NO_TRACK;
			table.has_jump = back <= JUMP_SIZE + MOST_PADDING;
			table.jump.value = window->offset + signature - back;
			table.jump_register = code[1] & REGISTER_BITS;
			break;
		}
	}
	return table;
}

static void examine(const struct window *window, size_t start, struct op_pt_tables *tables)
{
	if (!tables->mark.slots && ends_with(window, start, "\xde\xfa\xde\xfa", MAGIC_SIZE)) {
		uint32_t slots = count_slots(window, start, MARK_SLOT_SIZE);

		if (slots != (has_guid(window, start) ? SLOTS : OLD_SLOTS))
			return;
		tables->mark = table_at(window, start, slots, MARK_SLOT_SIZE);
		tables->is_ours = ends_with(
			window, start + (size_t)slots * MARK_SLOT_SIZE + OWN_SIGNATURE_SIZE,
			"opsis-pt-journal", OWN_SIGNATURE_SIZE);
	} else if (!tables->byte.slots &&
		   ends_with(window, start, "\xaf\xde\xde\xfa", MAGIC_SIZE) &&
		   count_slots(window, start, 1) == SLOTS) {
		tables->byte = table_at(window, start, SLOTS, 1);
	}
}

static void search(const struct window *window, size_t from, size_t to, struct op_pt_tables *tables)
{
	const uint8_t *end = window->bytes + to;

	for (const uint8_t *at = window->bytes + from;
	     (at = memchr(at, RARE_BYTE, (size_t)(end - at))); at++)
		examine(window, (size_t)(at - window->bytes) + RARE_BYTE_TO_TABLE, tables);
}

struct op_error *op_pt_tables_find(const struct op_image *image, struct op_pt_tables *tables)
{
	const struct op_image_info *info = op_image_info(image);
	OP_AUTO_FREE uint8_t *bytes = NULL;

	*tables = (struct op_pt_tables){ 0 };
	if (info->machine != EM_X86_64 && info->machine != EM_386)
		return NULL;
	OP_TRY_ALLOC(bytes = malloc(CHUNK + 2 * MARGIN));
	op_vec_each(segment, &info->segments) {
		uint64_t start = segment->offsets.start;
		uint64_t end = MIN(segment->offsets.end, info->source.size);

		for (uint64_t at = start; at < end && !(tables->mark.slots && tables->byte.slots);
		     at += CHUNK) {
			size_t before = (size_t)MIN(at - start, MARGIN);
			struct window window = { bytes,
						 before + (size_t)MIN(end - at, CHUNK + MARGIN),
						 at - before };

			if (!op_image_read(image, (struct op_file_offset){ window.offset }, bytes,
					   window.size))
				return op_error_new(OP_ECORRUPT, "cannot read the code of %s",
						    info->source.path);
			search(&window, before, MIN(before + CHUNK, window.size), tables);
		}
	}
	return NULL;
}

bool op_pt_table_value(const struct op_pt_table *table, uint64_t distance, uint8_t *value)
{
	if (distance >= (uint64_t)table->slots * table->slot_size || distance % table->slot_size)
		return false;
	*value = (uint8_t)(distance / table->slot_size);
	return true;
}
