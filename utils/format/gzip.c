#include "utils/format/gzip.h"

#include <libdeflate.h>

#include "libop/base/cleanup.h"

enum {
	MEMBER_SIZE = 1 << 20,
	FASTEST = 1,
};

static void *pack(void *context)
{
	struct op_gzip_packer *packer = context;

	packer->packed.size =
		libdeflate_gzip_compress(packer->compressor, packer->full.bytes, packer->full.size,
					 packer->packed.bytes, packer->packed.capacity);
	return NULL;
}

static void wait_for(struct op_gzip_packer *packer)
{
	if (OP_EXCHANGE(packer->is_running, false))
		pthread_join(packer->thread, NULL);
}

/* Write the oldest member, and return its packer. */
static struct op_gzip_packer *next_packer(struct op_gzip *gzip)
{
	struct op_gzip_packer *packer =
		&gzip->packers[gzip->members++ % OP_COUNT_OF(gzip->packers)];

	wait_for(packer);
	if (packer->packed.size)
		fwrite(packer->packed.bytes, 1, OP_EXCHANGE(packer->packed.size, 0), gzip->out);
	return packer;
}

static struct op_error *end_member(struct op_gzip *gzip)
{
	struct op_gzip_packer *packer = next_packer(gzip);

	if (!packer->compressor)
		OP_TRY_ALLOC(packer->compressor = libdeflate_alloc_compressor(FASTEST));
	gzip->pending = OP_EXCHANGE(packer->full, gzip->pending);
	gzip->pending.size = 0;
	OP_TRY_ALLOC(
		op_buffer_room(&packer->packed, libdeflate_gzip_compress_bound(packer->compressor,
									       packer->full.size)));
	packer->is_running = !pthread_create(&packer->thread, NULL, pack, packer);
	if (!packer->is_running)
		pack(packer);
	return NULL;
}

struct op_error *op_gzip_flush(struct op_gzip *gzip)
{
	OP_TRY(end_member(gzip));
	for (size_t i = 0; i < OP_COUNT_OF(gzip->packers); i++)
		next_packer(gzip);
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
	for (size_t i = 0; i < OP_COUNT_OF(gzip->packers); i++) {
		struct op_gzip_packer *packer = &gzip->packers[i];

		wait_for(packer);
		op_buffer_free(&packer->full);
		op_buffer_free(&packer->packed);
		libdeflate_free_compressor(packer->compressor);
	}
	op_buffer_free(&gzip->pending);
}
