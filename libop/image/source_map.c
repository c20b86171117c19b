#include "libop/image/source_map.h"

static const char *without_final_slashes(const char *path, size_t length, struct op_pool *pool)
{
	while (length && path[length - 1] == '/')
		length--;
	return op_pool_copy(pool, path, length);
}

struct op_error *op_source_map_add(op_source_map *map, const char *text, struct op_pool *pool)
{
	const char *equals = strchr(text, '=');

	if (!equals || equals == text || !equals[1])
		return op_error_new(
			OP_EUSAGE,
			"--source-map takes FROM=TO, such as /build/app=/home/me/app, not '%s'",
			text);
	struct op_source_rule rule = {
		without_final_slashes(text, (size_t)(equals - text), pool),
		without_final_slashes(equals + 1, strlen(equals + 1), pool),
	};
	OP_TRY_ALLOC(rule.from && rule.to);
	return op_vec_push(map, rule);
}

const char *op_source_path(const char *folder, const char *file, struct op_pool *pool)
{
	/* A relative folder is part of the name that libdw gives, or means nothing here. */
	if (*file == '/' || !folder || *folder != '/')
		return op_pool_string(pool, file);
	return op_pool_printf(pool, "%s/%s", folder, file);
}

/* What follows the folder `from` in `path`, or NULL. "." is the folder of each relative path. */
static const char *path_below(const char *from, const char *path)
{
	size_t length = strlen(from);

	if (!strncmp(path, from, length) && (path[length] == '/' || !path[length]))
		return path + length;
	return !strcmp(from, ".") && *path != '/' ? path : NULL;
}

const char *op_source_map_apply(const op_source_map *map, const char *path, struct op_pool *pool)
{
	const struct op_source_rule *best = NULL;

	op_vec_each(rule, map) {
		if (path_below(rule->from, path) &&
		    (!best || strlen(rule->from) >= strlen(best->from)))
			best = rule;
	}
	if (!best)
		return op_pool_string(pool, path);
	const char *rest = path_below(best->from, path);
	return op_pool_printf(pool, "%s%s%s", best->to, *rest && *rest != '/' ? "/" : "", rest);
}
