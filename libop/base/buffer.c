#include "libop/base/buffer.h"

#include <endian.h>

#include "libop/base/vec.h"

uint8_t *op_buffer_room(struct op_buffer *out, size_t size)
{
	if (!out->failed && size >= out->capacity - out->size)
		out->failed = size >= SIZE_MAX - out->size ||
			      !op_succeeded(op_vec_grow(&out->bytes, &out->capacity,
							out->size + size + 1, 1));
	return out->failed ? NULL : out->bytes + out->size;
}

void op_buffer_bytes(struct op_buffer *out, const void *bytes, size_t size)
{
	uint8_t *room = op_buffer_room(out, size);

	if (!room || !size)
		return;
	memcpy(room, bytes, size);
	out->size += size;
}

void op_buffer_uint(struct op_buffer *out, uint64_t value, size_t size)
{
	uint64_t little = htole64(value);

	op_buffer_bytes(out, &little, size);
}

void op_buffer_varint(struct op_buffer *out, uint64_t value)
{
	enum {
		LONGEST = 10
	};
	uint8_t *at = op_buffer_room(out, LONGEST);

	if (!at)
		return;
	for (; value >= 0x80; value >>= 7)
		*at++ = (uint8_t)(value | 0x80);
	*at++ = (uint8_t)value;
	out->size = (size_t)(at - out->bytes);
}

struct op_error *op_buffer_check(const struct op_buffer *out)
{
	return out->failed ? op_error_nomem() : NULL;
}

void op_buffer_free(struct op_buffer *out)
{
	free(out->bytes);
	*out = (struct op_buffer){ 0 };
}
