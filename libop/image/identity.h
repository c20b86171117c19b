/* What tells one image from another, and where its code lies. Plain data: sessions store both. */
#ifndef OP_IMAGE_IDENTITY_H
#define OP_IMAGE_IDENTITY_H

#include <stdbool.h>

#include "libop/base/address.h"
#include "libop/base/vec.h"

enum {
	OP_BUILD_ID_MAX_BYTES = 32
};

/* In lower-case hexadecimal; empty when there is none. */
struct op_build_id {
	char hex[2 * OP_BUILD_ID_MAX_BYTES + 1];
};

/* An id of more than OP_BUILD_ID_MAX_BYTES counts as none. */
struct op_build_id op_build_id_from_bytes(const void *bytes, size_t size);

struct op_build_id_note {
	struct op_range offsets; /* of the whole note */
	struct op_build_id id;
};

/* The id among ELF notes in the host's byte order. */
bool op_build_id_find_note(const void *notes, size_t size, struct op_build_id_note *note);
struct op_build_id op_build_id_from_notes(const void *notes, size_t size);

struct op_identity {
	struct op_build_id build_id;
	uint64_t container_size;
	uint64_t container_mtime_ns;
	uint64_t container_ctime_ns; /* tells files apart while recording; a copy has another */
};

/*
 * What tells files apart while recording, with the rest zeroed: the build id, or else the size and
 * both times. Builds that fix every mtime can give two programs one size and mtime, but not one
 * ctime.
 */
struct op_identity op_identity_essence(const struct op_identity *identity);

/* By build id where either has one, else by size and time. */
bool op_identity_equal(const struct op_identity *a, const struct op_identity *b);

/* Executable bytes of an image, and the address that the first of them was linked for. */
struct op_segment {
	struct op_range offsets;
	uint64_t address;
};
typedef OP_VEC(struct op_segment) op_segment_vec;

/* Each is false when no segment holds the given place. */
bool op_segments_address(const op_segment_vec *segments, struct op_file_offset offset,
			 struct op_image_addr *address);
bool op_segments_offset(const op_segment_vec *segments, struct op_image_addr address,
			struct op_file_offset *offset);

/* How many segments hold an address. There are several in an object file, and with overlays. */
size_t op_segments_count_at(const op_segment_vec *segments, struct op_image_addr address);
bool op_segments_overlap(const op_segment_vec *segments);

#endif
