/* Unpacking compressed debug sections ahead of libdw, which is slow at it and unpacks them all. */
#ifndef OP_IMAGE_PACKED_SECTIONS_H
#define OP_IMAGE_PACKED_SECTIONS_H

#include "libop/base/pool.h"
#include "libop/image/image.h"

/*
 * Change what the image's ELF handle shows: the compressed sections that lines and inlined calls
 * need become plain, and the other compressed ones empty. Their bytes go in `pool`, which must
 * outlive the handle's use. Errors: OP_ECORRUPT, OP_EUNSUPPORTED.
 */
OP_MUST_CHECK struct op_error *op_image_unpack_line_sections(struct op_image *image,
							     struct op_pool *pool);

#endif
