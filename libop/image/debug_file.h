/* Where symbols and debug information went when an image was stripped. */
#ifndef OP_IMAGE_DEBUG_FILE_H
#define OP_IMAGE_DEBUG_FILE_H

#include "libop/image/image.h"

#define OP_DEBUG_ROOT "/usr/lib/debug"

/* Each returns an image that the caller closes, or NULL if none is found that is sure to match. */

/* Under OP_DEBUG_ROOT, by build id alone. */
struct op_image *op_debug_file_by_id(const struct op_build_id *id, enum op_image_access access);

/* By build id, then by the image's .gnu_debuglink. */
struct op_image *op_debug_file_find(const struct op_image *image, enum op_image_access access);

/* The MiniDebugInfo packed in the image's .gnu_debugdata. */
struct op_image *op_debug_file_unpack_mini(const struct op_image *image);

#endif
