/* Finding the very file that a process mapped, which its path alone does not prove. */
#ifndef OP_PIPELINE_LOCATE_H
#define OP_PIPELINE_LOCATE_H

#include "daemon/pipeline/record.h"
#include "libop/image/image.h"

/*
 * Open the image of the mapping in `record`; `path` is its text without " (deleted)". The message
 * of an error says why there is none, in words for a report. A file that is not ELF is opened as a
 * container.
 */
OP_MUST_CHECK struct op_error *op_locate_file(const struct op_host *host,
					      const struct op_record *record, const char *path,
					      struct op_image **image);

/* The same for the vDSO. `contents` gets a copy of it, in `pool`. */
OP_MUST_CHECK struct op_error *op_locate_vdso(const struct op_host *host,
					      const struct op_record *record, struct op_pool *pool,
					      struct op_bytes *contents, struct op_image **image);

/* Open the file `fd`, which it takes, as an image or else as a container. Nothing is checked. */
OP_MUST_CHECK struct op_error *op_locate_open(int fd, const char *path, struct op_image **image);

/* Set `root_device` and `image_limit`, for a process that has other uses for `in_use` descriptors.
 */
void op_locate_set_limits(struct op_host *host, size_t in_use);

#endif
