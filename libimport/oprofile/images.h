/* The images that OProfile's sample files name: finding each, and what its keys mean. */
#ifndef OP_IMPORT_OPROFILE_IMAGES_H
#define OP_IMPORT_OPROFILE_IMAGES_H

#include "libimport/namer.h"
#include "libimport/oprofile/file_name.h"
#include "libop/image/members.h"
#include "libop/image/search.h"

/* The image of kernel samples that were recorded with no vmlinux at hand. */
#define OP_ODB_KALLSYMS "/proc/kallsyms"

/* All that OProfile knows of an image. */
struct op_odb_image_key {
	struct op_odb_image_name name;
	uint64_t mtime, embedded_offset;
	uint64_t is_kernel, is_spu; /* flags, in whole words for the map */
};
OP_MAP(op_odb_image_map, struct op_odb_image_key, uint32_t);

struct op_odb_image {
	struct op_import_namer namer;
	enum {
		OP_KEYS_ARE_OFFSETS,
		OP_KEYS_FROM_ADDRESS, /* from `text.address`, or the start of an anonymous range */
		OP_KEYS_FROM_SECTION, /* from the start of `text`, and no further than its end */
	} keys;
	struct op_segment text;
};

/* Set the first four, and zero the rest. */
struct op_odb_images {
	struct op_session *session;
	struct op_search *search;
	const char *folder;	/* of the session's samples */
	bool is_from_this_boot; /* so /proc/kallsyms has the names of its kernel */

	OP_VEC(struct op_odb_image) all; /* by the session's ids */
	struct op_odb_image_map ids;
	struct op_index_map ids_by_path;
	const char *container; /* that `members` is of */
	struct op_members members;
};

void op_odb_images_free(struct op_odb_images *images);

/* The id of an image, which is added and read if it is new. One with no names says why. */
OP_MUST_CHECK struct op_error *op_odb_images_find(struct op_odb_images *images,
						  struct op_odb_image_key key, uint32_t *id);

/* The same where the mtime is not known, as for a callee: an image of that path will do. */
OP_MUST_CHECK struct op_error *
op_odb_images_find_by_path(struct op_odb_images *images, struct op_odb_image_key key, uint32_t *id);

/* The place that `key` stands for, whose symbol is then stored. */
OP_MUST_CHECK struct op_error *op_odb_images_place(struct op_odb_images *images, uint32_t id,
						   uint64_t anonymous_start, uint64_t key,
						   struct op_frame *place);

#endif
