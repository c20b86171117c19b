/* Finding the ELF images inside any file. */
#ifndef OP_IMAGE_SCAN_H
#define OP_IMAGE_SCAN_H

#include "libop/base/vec.h"

struct op_found_image {
	uint64_t offset;
	uint64_t size;	     /* as its tables claim; 0 for a stray ELF magic */
	const char *problem; /* as from op_elf_measure() */
};

typedef struct op_error *op_found_visitor(void *context, const struct op_found_image *found);

/*
 * Call `visit` for each ELF magic that starts within `offsets`, in order, in bounded memory. `path`
 * is for errors. Errors: OP_ESYSTEM, OP_EUNSUPPORTED if the tables to read far outweigh the file.
 */
OP_MUST_CHECK struct op_error *op_scan_images(int fd, const char *path, struct op_range offsets,
					      op_found_visitor *visit, void *context);

/* NULL if there is none before `end`. */
const uint8_t *op_find_elf_magic(const uint8_t *at, const uint8_t *end);

#endif
