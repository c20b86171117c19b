#include "libop/base/cursor.h"

const char *op_cursor_string(struct op_cursor *in)
{
	size_t left = op_cursor_left(in);
	size_t length = left ? strnlen((const char *)in->bytes + in->position, left) : 0;
	const uint8_t *text = op_cursor_bytes(in, length + 1);

	return text ? (const char *)text : "";
}

struct op_cursor op_cursor_slice(struct op_cursor *in, uint64_t size)
{
	size_t start = in->position;

	op_cursor_bytes(in, size);
	struct op_cursor slice = *in;
	slice.size = in->position;
	slice.position = start;
	return slice;
}

struct op_error *op_cursor_check(const struct op_cursor *in)
{
	if (!in->failed)
		return NULL;
	return op_error_new(OP_ECORRUPT, "%s is damaged or cut short at byte %zu", in->name,
			    in->position);
}
