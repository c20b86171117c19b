/*
 * The bounds-checked reader that every binary parser uses.
 *
 * Failure is sticky: a read past the end yields zero, as do all reads after it. A parser reads a
 * whole record and then calls op_cursor_check(), before it acts on any value.
 */
#ifndef OP_BASE_CURSOR_H
#define OP_BASE_CURSOR_H

#include <endian.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "libop/base/error.h"

#define OP_HOST_IS_BIG_ENDIAN (__BYTE_ORDER == __BIG_ENDIAN)

struct op_cursor {
	const uint8_t *bytes;
	size_t size, position;
	const char *name; /* of the data, for errors */
	bool big_endian;
	bool failed;
};

/* A little-endian cursor at the start of `bytes`. It borrows both pointers. */
static inline struct op_cursor op_cursor_over(const void *bytes, size_t size, const char *name)
{
	return (struct op_cursor){ .bytes = bytes, .size = size, .name = name };
}

static inline size_t op_cursor_left(const struct op_cursor *in)
{
	return in->failed ? 0 : in->size - in->position;
}

/* Step over `size` bytes and return them, or NULL. */
static inline const uint8_t *op_cursor_bytes(struct op_cursor *in, uint64_t size)
{
	if (in->failed || !in->bytes || size > in->size - in->position) {
		in->failed = true;
		return NULL;
	}
	in->position += (size_t)size;
	return in->bytes + in->position - size;
}

/* An unsigned number of 1 to 8 bytes. */
static inline uint64_t op_cursor_uint(struct op_cursor *in, size_t size)
{
	const uint8_t *bytes = op_cursor_bytes(in, size);
	uint64_t value = 0;

	if (!bytes)
		return 0;
	memcpy(&value, bytes, size);
	return in->big_endian ? be64toh(value) >> (64 - 8 * size) : le64toh(value);
}

static inline uint8_t op_cursor_u8(struct op_cursor *in)
{
	return (uint8_t)op_cursor_uint(in, 1);
}

static inline uint16_t op_cursor_u16(struct op_cursor *in)
{
	return (uint16_t)op_cursor_uint(in, 2);
}

static inline uint32_t op_cursor_u32(struct op_cursor *in)
{
	return (uint32_t)op_cursor_uint(in, 4);
}

static inline uint64_t op_cursor_u64(struct op_cursor *in)
{
	return op_cursor_uint(in, 8);
}

/* An unsigned LEB128 number. */
static inline uint64_t op_cursor_varint(struct op_cursor *in)
{
	uint64_t value = 0;

	for (unsigned shift = 0; shift < 64 && op_cursor_left(in); shift += 7) {
		uint8_t byte = in->bytes[in->position++];

		value |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return value;
	}
	in->failed = true;
	return 0;
}

/* A NUL-terminated string, in place; "" on failure. */
const char *op_cursor_string(struct op_cursor *in);

/* Step over `size` bytes, and return a cursor over them alone. */
struct op_cursor op_cursor_slice(struct op_cursor *in, uint64_t size);

/* OP_ECORRUPT, with the name and position, if any read has failed. */
OP_MUST_CHECK struct op_error *op_cursor_check(const struct op_cursor *in);

static inline int64_t op_sign_extend(uint64_t value, unsigned bits)
{
	return (int64_t)(value << (64 - bits)) >> (64 - bits);
}

#endif
