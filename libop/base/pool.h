/* Memory that stays in place until the whole pool is freed. A zeroed pool is empty. */
#ifndef OP_BASE_POOL_H
#define OP_BASE_POOL_H

#include <stddef.h>

#include "libop/base/map.h"

struct op_bytes {
	const void *at;
	size_t size;
};

#define OP_HASH_SPAN(span) ((khint_t)op_hash_bytes((span).at, (span).size))
#define OP_EQUAL_SPAN(a, b) ((a).size == (b).size && !memcmp((a).at, (b).at, (a).size))
OP_MAP_WITH(op_span_set, struct op_bytes, char, OP_HASH_SPAN, OP_EQUAL_SPAN);

struct op_pool {
	struct op_pool_chunk *chunks;
	size_t unused; /* bytes left in the newest chunk */
	struct op_span_set interned;
};

/* All of these return NULL when memory runs out. Results are aligned to 8 bytes. */

/* Uninitialised bytes. */
void *op_pool_alloc(struct op_pool *pool, size_t size);

/* A copy of the bytes with a NUL after them. */
char *op_pool_copy(struct op_pool *pool, const void *bytes, size_t size);

/* The same, but equal bytes give the same pointer. */
const void *op_pool_intern(struct op_pool *pool, const void *bytes, size_t size);
const char *op_pool_string(struct op_pool *pool, const char *text);
OP_PRINTF(2, 3) const char *op_pool_printf(struct op_pool *pool, const char *format, ...);

void op_pool_free(struct op_pool *pool);

#endif
