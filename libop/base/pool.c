#include "libop/base/pool.h"

#include <stdarg.h>
#include <sys/param.h>

#include "libop/base/cleanup.h"

enum {
	CHUNK_SIZE = 32 * 1024
};

struct op_pool_chunk {
	struct op_pool_chunk *older;
	uint64_t words[];
};

void *op_pool_alloc(struct op_pool *pool, size_t size)
{
	size = roundup(size, sizeof(uint64_t));
	if (!pool->chunks || size > pool->unused) {
		size_t capacity = MAX(size, CHUNK_SIZE);
		struct op_pool_chunk *chunk = malloc(sizeof(*chunk) + capacity);

		if (!chunk)
			return NULL;
		chunk->older = OP_EXCHANGE(pool->chunks, chunk);
		pool->unused = capacity;
	}
	pool->unused -= size;
	return (char *)pool->chunks->words + pool->unused;
}

char *op_pool_copy(struct op_pool *pool, const void *bytes, size_t size)
{
	char *copy = op_pool_alloc(pool, size + 1);

	if (!copy)
		return NULL;
	if (size)
		memcpy(copy, bytes, size);
	copy[size] = '\0';
	return copy;
}

const void *op_pool_intern(struct op_pool *pool, const void *bytes, size_t size)
{
	struct op_bytes span = { bytes, size };
	khint_t known = kh_get(op_span_set, &pool->interned.table, span);
	char *unused;

	if (known != kh_end(&pool->interned.table))
		return op_map_key(&pool->interned, known).at;
	span.at = op_pool_copy(pool, bytes, size);
	if (!span.at || !op_succeeded(op_span_set_slot(&pool->interned, span, 0, &unused)))
		return NULL;
	return span.at;
}

const char *op_pool_string(struct op_pool *pool, const char *text)
{
	return op_pool_intern(pool, text, strlen(text));
}

const char *op_pool_printf(struct op_pool *pool, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	OP_AUTO_FREE char *text = op_vformat(format, arguments);
	va_end(arguments);
	return text ? op_pool_string(pool, text) : NULL;
}

void op_pool_free(struct op_pool *pool)
{
	while (pool->chunks)
		free(OP_EXCHANGE(pool->chunks, pool->chunks->older));
	op_span_set_free(&pool->interned);
	pool->unused = 0;
}
