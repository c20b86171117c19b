/* Rules that say where the sources are now, which debug information names as they were built. */
#ifndef OP_IMAGE_SOURCE_MAP_H
#define OP_IMAGE_SOURCE_MAP_H

#include "libop/base/pool.h"
#include "libop/base/vec.h"

struct op_source_rule {
	const char *from, *to; /* with no final slash, so the root is "" */
};
typedef OP_VEC(struct op_source_rule) op_source_map;

/* Each result is in `pool`, and NULL when memory runs out. */

/* Add a rule of the form FROM=TO. Errors: OP_EUSAGE. */
OP_MUST_CHECK struct op_error *op_source_map_add(op_source_map *map, const char *rule,
						 struct op_pool *pool);

/* The path of what debug information calls `file` in `folder`, which may be NULL. Interned. */
const char *op_source_path(const char *folder, const char *file, struct op_pool *pool);

/* `path` as the rule with the longest FROM has it, or as it is. Interned. */
const char *op_source_map_apply(const op_source_map *map, const char *path, struct op_pool *pool);

#endif
