#include "libop/image/identity.h"

#include <elf.h>
#include <stdio.h>
#include <sys/param.h>

#include "libop/base/cursor.h"

struct op_build_id op_build_id_from_bytes(const void *bytes, size_t size)
{
	static const char digits[] = "0123456789abcdef";
	struct op_build_id id = { "" };

	for (size_t i = 0; size <= OP_BUILD_ID_MAX_BYTES && i < size; i++) {
		uint8_t byte = ((const uint8_t *)bytes)[i];

		id.hex[2 * i] = digits[byte / 16];
		id.hex[2 * i + 1] = digits[byte % 16];
	}
	return id;
}

bool op_build_id_find_note(const void *notes, size_t size, struct op_build_id_note *note)
{
	struct op_cursor in = op_cursor_over(notes, size, "notes");

	in.big_endian = OP_HOST_IS_BIG_ENDIAN;
	while (op_cursor_left(&in)) {
		uint64_t start = in.position, owner_size = op_cursor_u32(&in);
		uint64_t id_size = op_cursor_u32(&in);
		uint32_t type = op_cursor_u32(&in);
		const uint8_t *owner = op_cursor_bytes(&in, roundup(owner_size, UINT64_C(4)));
		const uint8_t *id = op_cursor_bytes(&in, roundup(id_size, UINT64_C(4)));

		if (owner && id && type == NT_GNU_BUILD_ID && owner_size == sizeof(ELF_NOTE_GNU) &&
		    !memcmp(owner, ELF_NOTE_GNU, sizeof(ELF_NOTE_GNU))) {
			*note = (struct op_build_id_note){ { start, in.position },
							   op_build_id_from_bytes(id, id_size) };
			return true;
		}
	}
	return false;
}

struct op_build_id op_build_id_from_notes(const void *notes, size_t size)
{
	struct op_build_id_note note = { 0 };

	op_build_id_find_note(notes, size, &note);
	return note.id;
}

struct op_identity op_identity_essence(const struct op_identity *identity)
{
	return *identity->build_id.hex ? (struct op_identity){ identity->build_id } : *identity;
}

bool op_identity_equal(const struct op_identity *a, const struct op_identity *b)
{
	if (*a->build_id.hex || *b->build_id.hex)
		return !strcmp(a->build_id.hex, b->build_id.hex);
	return a->container_size == b->container_size &&
	       a->container_mtime_ns == b->container_mtime_ns;
}

bool op_segments_address(const op_segment_vec *segments, struct op_file_offset offset,
			 struct op_image_addr *address)
{
	op_vec_each(segment, segments) {
		if (offset.value >= segment->offsets.start && offset.value < segment->offsets.end) {
			address->value = offset.value - segment->offsets.start + segment->address;
			return true;
		}
	}
	return false;
}

bool op_segments_offset(const op_segment_vec *segments, struct op_image_addr address,
			struct op_file_offset *offset)
{
	op_vec_each(segment, segments) {
		uint64_t distance = address.value - segment->address;

		if (distance < segment->offsets.end - segment->offsets.start) {
			offset->value = segment->offsets.start + distance;
			return true;
		}
	}
	return false;
}

size_t op_segments_count_at(const op_segment_vec *segments, struct op_image_addr address)
{
	size_t count = 0;

	op_vec_each(segment, segments)
		count += address.value - segment->address <
			 segment->offsets.end - segment->offsets.start;
	return count;
}

bool op_segments_overlap(const op_segment_vec *segments)
{
	op_vec_each(segment, segments) {
		if (op_segments_count_at(segments, (struct op_image_addr){ segment->address }) > 1)
			return true;
	}
	return false;
}
