/* Writing gzip. A long output is several members, which read as one. */
#ifndef OP_FORMAT_GZIP_H
#define OP_FORMAT_GZIP_H

#include <pthread.h>
#include <stdio.h>

#include "libop/base/buffer.h"

/* A thread packs a member while the next are filled. It has these until it is joined. */
struct op_gzip_packer {
	struct op_buffer full, packed;
	struct libdeflate_compressor *compressor;
	pthread_t thread;
	bool is_running;
};

/* Set `out`, and zero the rest. */
struct op_gzip {
	FILE *out;
	struct op_buffer pending;
	struct op_gzip_packer packers[3]; /* they take turns */
	size_t members;
};

/* Point `*room` at the next `size` bytes of the contents, for the caller to fill. */
OP_MUST_CHECK struct op_error *op_gzip_take_room(struct op_gzip *gzip, size_t size, uint8_t **room);
/* The last `size` bytes of that were not needed. */
static inline void op_gzip_return_room(struct op_gzip *gzip, size_t size)
{
	gzip->pending.size -= size;
}

/* Write the rest. */
OP_MUST_CHECK struct op_error *op_gzip_flush(struct op_gzip *gzip);
void op_gzip_free(struct op_gzip *gzip);

#endif
