/*
 * A growing run of bytes, the cursor's counterpart. A zeroed one is empty.
 * Failure to grow is sticky: write everything, then call op_buffer_check().
 */
#ifndef OP_BASE_BUFFER_H
#define OP_BASE_BUFFER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "libop/base/error.h"

struct op_buffer {
	uint8_t *bytes;
	size_t size, capacity;
	bool failed;
};

#define OP_AUTO_BUFFER __attribute__((cleanup(op_buffer_free)))

/* Room for `size` more bytes, or NULL. The caller adds what it used to `out->size`. */
uint8_t *op_buffer_room(struct op_buffer *out, size_t size);

void op_buffer_bytes(struct op_buffer *out, const void *bytes, size_t size);
/* The low `size` bytes of `value`, little-endian. */
void op_buffer_uint(struct op_buffer *out, uint64_t value, size_t size);
/* Unsigned LEB128. */
void op_buffer_varint(struct op_buffer *out, uint64_t value);

OP_MUST_CHECK struct op_error *op_buffer_check(const struct op_buffer *out);
void op_buffer_free(struct op_buffer *out);

#endif
