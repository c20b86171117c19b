/* Writing gzip. A long output is several members, which read as one. */
#ifndef OP_FORMAT_GZIP_H
#define OP_FORMAT_GZIP_H

#include <pthread.h>
#include <stdio.h>

#include "libop/base/buffer.h"

/* Set `out`, and zero the rest. */
struct op_gzip {
	FILE *out;
	struct op_buffer pending;
	/* A thread packs one member while the next is filled. It has these until it is joined. */
	struct op_buffer full, packed;
	struct libdeflate_compressor *compressor;
	pthread_t packer;
	bool is_packing;
};

/* Point `*room` at the next `size` bytes of the contents, for the caller to fill. */
OP_MUST_CHECK struct op_error *op_gzip_take_room(struct op_gzip *gzip, size_t size, uint8_t **room);
/* Write the rest. */
OP_MUST_CHECK struct op_error *op_gzip_flush(struct op_gzip *gzip);
void op_gzip_free(struct op_gzip *gzip);

#endif
