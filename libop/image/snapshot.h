/* An ELF file made again from an image in a process's memory. */
#ifndef OP_IMAGE_SNAPSHOT_H
#define OP_IMAGE_SNAPSHOT_H

#include "libop/base/buffer.h"
#include "libop/image/image.h"
#include "libop/image/layout.h"

/*
 * `memory` starts at an ELF header, and the code `distance` past it has been seen to run. If that
 * is this image's code, fill `file`, which starts empty, and set `*offset` to where that code is in
 * it.
 *
 * A copy of a whole file is taken as it is. Of one that was loaded segment by segment, only those
 * that are not writable are taken, and only the exported functions have names.
 */
OP_MUST_CHECK struct op_error *op_snapshot_take(struct op_byte_source memory, uint64_t distance,
						struct op_buffer *file, uint64_t *offset);

/* The same for `size` bytes that hold a whole file, or else nothing of use. */
OP_MUST_CHECK struct op_error *op_snapshot_take_file(struct op_byte_source memory, uint64_t size,
						     struct op_buffer *file);

/* Whether it was made from the segments alone. */
bool op_snapshot_is_partial(const struct op_image *image);

#endif
