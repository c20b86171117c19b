/* What a session keeps of an image that has no lasting file. */
#ifndef OP_IMAGE_KEPT_H
#define OP_IMAGE_KEPT_H

#include "libop/base/parse.h"
#include "libop/image/image.h"

/* Append the offsets of its headers, code, symbols, unwind entries and debug sections: no data. */
OP_MUST_CHECK struct op_error *op_image_kept_parts(const struct op_image *image,
						   op_range_vec *parts);

#endif
