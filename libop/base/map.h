/* Typed hash maps, over khash. A zeroed one is empty. Growth moves the values. */
#ifndef OP_BASE_MAP_H
#define OP_BASE_MAP_H

#include <htslib/khash.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "libop/base/error.h"

/* Fold `word` into `hash`. khash's own hash clusters aligned addresses. */
static inline uint64_t op_hash_mix(uint64_t hash, uint64_t word)
{
	const uint64_t golden_ratio = 0x9e3779b97f4a7c15;

	hash = (hash ^ word) * golden_ratio;
	hash = (hash ^ hash >> 32) * golden_ratio;
	return hash ^ hash >> 32;
}

static inline uint64_t op_hash_bytes(const void *bytes, size_t size)
{
	uint64_t hash = size, word;
	const char *at = bytes;

	for (; size >= sizeof(word); size -= sizeof(word), at += sizeof(word)) {
		memcpy(&word, at, sizeof(word));
		hash = op_hash_mix(hash, word);
	}
	if (!size)
		return hash;
	word = 0;
	memcpy(&word, at, size);
	return op_hash_mix(hash, word);
}

#define OP_HASH_PLAIN(key) ((khint_t)op_hash_bytes(&(key), sizeof(key)))
#define OP_EQUAL_PLAIN(a, b) (!memcmp(&(a), &(b), sizeof(a)))

/* khash's own code is for neither our warnings nor our analyzer. */
#ifdef __clang_analyzer__
#define OP_KHASH(name, hash, equal) KHASH_DECLARE(name, name##_key, name##_value)
#else
#define OP_KHASH(name, hash, equal)                                                                \
	_Pragma("GCC diagnostic push");                                                            \
	_Pragma("GCC diagnostic ignored \"-Wconversion\"");                                        \
	KHASH_INIT(name, name##_key, name##_value, 1, hash, equal);                                \
	_Pragma("GCC diagnostic pop");
#endif

/*
 * Define `struct NAME` and:
 *   NAME_find(map, key)                  the value, or NULL
 *   NAME_slot(map, key, initial, &slot)  the value, set to `initial` if the key is new
 *   NAME_remove(map, key), NAME_free(map)
 * OP_MAP compares keys as bytes, so they must have no padding.
 */
#define OP_MAP(name, key_type, value_type)                                                         \
	OP_MAP_WITH(name, key_type, value_type, OP_HASH_PLAIN, OP_EQUAL_PLAIN)

#define OP_MAP_WITH(name, key_type, value_type, hash, equal)                                       \
	typedef key_type name##_key;                                                               \
	typedef value_type name##_value;                                                           \
	OP_KHASH(name, hash, equal)                                                                \
	struct name {                                                                              \
		kh_##name##_t table;                                                               \
	};                                                                                         \
	static inline __attribute__((unused))                                                      \
	name##_value *name##_find(const struct name *map, name##_key key)                          \
	{                                                                                          \
		khint_t at = kh_get(name, &map->table, key);                                       \
		return at == kh_end(&map->table) ? NULL : &kh_val(&map->table, at);                \
	}                                                                                          \
	static inline __attribute__((unused)) OP_MUST_CHECK struct op_error *name##_slot(          \
		struct name *map, name##_key key, name##_value initial, name##_value **slot)       \
	{                                                                                          \
		int added;                                                                         \
		khint_t at = kh_put(name, &map->table, key, &added);                               \
		if (added < 0)                                                                     \
			return op_error_nomem();                                                   \
		*slot = &kh_val(&map->table, at);                                                  \
		if (added)                                                                         \
			**slot = initial;                                                          \
		return NULL;                                                                       \
	}                                                                                          \
	static inline __attribute__((unused)) void name##_remove(struct name *map, name##_key key) \
	{                                                                                          \
		kh_del(name, &map->table, kh_get(name, &map->table, key));                         \
	}                                                                                          \
	static inline __attribute__((unused)) void name##_free(struct name *map)                   \
	{                                                                                          \
		free(map->table.keys);                                                             \
		free(map->table.vals);                                                             \
		free(map->table.flags);                                                            \
		memset(map, 0, sizeof(*map));                                                      \
	}                                                                                          \
	struct op_swallow_semicolon

/* Declares `at`, each entry's position in turn. The loop may remove entries, but not add any. */
#define op_map_each(at, map)                                                                       \
	for (khint_t at = 0; (at) != kh_end(&(map)->table); (at)++)                                \
		if (kh_exist(&(map)->table, at))
#define op_map_key(map, at) kh_key(&(map)->table, at)
#define op_map_value(map, at) kh_val(&(map)->table, at)
#define op_map_count(map) kh_size(&(map)->table)

/* The common case: a number, or two ids joined by op_pair(), to an index. */
OP_MAP(op_index_map, uint64_t, uint32_t);

static inline uint64_t op_pair(uint32_t high, uint32_t low)
{
	return (uint64_t)high << 32 | low;
}

#endif
