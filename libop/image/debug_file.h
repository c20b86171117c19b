/* Where symbols and debug information went when an image was stripped. */
#ifndef OP_IMAGE_DEBUG_FILE_H
#define OP_IMAGE_DEBUG_FILE_H

#include "libop/image/image.h"

#define OP_DEBUG_ROOT "/usr/lib/debug"

/* Each returns an image that the caller closes, or NULL if none is found that is sure to match. */

/* The file at `path`, if it has this build id, or this checksum where `id` is empty. */
struct op_image *op_debug_file_open(const char *path, const struct op_build_id *id, uint32_t crc,
				    enum op_image_access access);

/* By the image's .gnu_debuglink: beside it, or under OP_DEBUG_ROOT. */
struct op_image *op_debug_file_by_link(const struct op_image *image, enum op_image_access access);

/* Under OP_DEBUG_ROOT by build id, then by link. */
struct op_image *op_debug_file_find(const struct op_image *image, enum op_image_access access);

/* The same in the file tree of a process, whose root folder is `root`. */
struct op_image *op_debug_file_find_under(int root, const struct op_image *image,
					  enum op_image_access access);

/* The MiniDebugInfo packed in the image's .gnu_debugdata. */
struct op_image *op_debug_file_unpack_mini(const struct op_image *image);

#endif
