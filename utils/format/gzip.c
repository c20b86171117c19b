#include "utils/format/gzip.h"

#include <libdeflate.h>

#include "libop/base/cleanup.h"

enum {
	MEMBER_SIZE = 1 << 20,
	FASTEST = 1,
};

static void *pack(void *context)
{
	struct op_gzip *gzip = context;

	gzip->packed.size =
		libdeflate_gzip_compress(gzip->compressor, gzip->full.bytes, gzip->full.size,
					 gzip->packed.bytes, gzip->packed.capacity);
	return NULL;
}

static void wait_for_packer(struct op_gzip *gzip)
{
	if (OP_EXCHANGE(gzip->is_packing, false))
		pthread_join(gzip->packer, NULL);
}

static void write_packed(struct op_gzip *gzip)
{
	wait_for_packer(gzip);
	if (gzip->packed.size)
		fwrite(gzip->packed.bytes, 1, OP_EXCHANGE(gzip->packed.size, 0), gzip->out);
}

static struct op_error *end_member(struct op_gzip *gzip)
{
	write_packed(gzip);
	if (!gzip->compressor)
		OP_TRY_ALLOC(gzip->compressor = libdeflate_alloc_compressor(FASTEST));
	gzip->pending = OP_EXCHANGE(gzip->full, gzip->pending);
	gzip->pending.size = 0;
	OP_TRY_ALLOC(op_buffer_room(
		&gzip->packed, libdeflate_gzip_compress_bound(gzip->compressor, gzip->full.size)));
	gzip->is_packing = !pthread_create(&gzip->packer, NULL, pack, gzip);
	if (!gzip->is_packing)
		pack(gzip);
	return NULL;
}

struct op_error *op_gzip_flush(struct op_gzip *gzip)
{
	OP_TRY(end_member(gzip));
	write_packed(gzip);
	return NULL;
}

struct op_error *op_gzip_take_room(struct op_gzip *gzip, size_t size, uint8_t **room)
{
	if (gzip->pending.size >= MEMBER_SIZE)
		OP_TRY(end_member(gzip));
	OP_TRY_ALLOC(*room = op_buffer_room(&gzip->pending, size));
	gzip->pending.size += size;
	return NULL;
}

void op_gzip_free(struct op_gzip *gzip)
{
	wait_for_packer(gzip);
	op_buffer_free(&gzip->pending);
	op_buffer_free(&gzip->full);
	op_buffer_free(&gzip->packed);
	libdeflate_free_compressor(gzip->compressor);
}
