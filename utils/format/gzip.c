#include "utils/format/gzip.h"

#include <libdeflate.h>

enum {
	MEMBER_SIZE = 4 << 20,
	FASTEST = 1,
};

struct op_error *op_gzip_flush(struct op_gzip *gzip)
{
	if (!gzip->compressor)
		OP_TRY_ALLOC(gzip->compressor = libdeflate_alloc_compressor(FASTEST));
	size_t size = libdeflate_gzip_compress_bound(gzip->compressor, gzip->pending.size);
	uint8_t *packed = op_buffer_room(&gzip->packed, size);

	OP_TRY_ALLOC(packed);
	size = libdeflate_gzip_compress(gzip->compressor, gzip->pending.bytes, gzip->pending.size,
					packed, size);
	fwrite(packed, 1, size, gzip->out);
	gzip->pending.size = 0;
	return NULL;
}

struct op_error *op_gzip_take_room(struct op_gzip *gzip, size_t size, uint8_t **room)
{
	if (gzip->pending.size >= MEMBER_SIZE)
		OP_TRY(op_gzip_flush(gzip));
	OP_TRY_ALLOC(*room = op_buffer_room(&gzip->pending, size));
	gzip->pending.size += size;
	return NULL;
}

void op_gzip_free(struct op_gzip *gzip)
{
	op_buffer_free(&gzip->pending);
	op_buffer_free(&gzip->packed);
	libdeflate_free_compressor(gzip->compressor);
}
