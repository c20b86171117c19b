#include "libop/image/search.h"

#include <limits.h>

#include "libop/base/file.h"

#define MODULE_SUFFIX ".ko"

static void index_free(struct op_name_index *index)
{
	op_vec_free(&index->entries);
	op_index_map_free(&index->last_with_name);
	op_pool_free(&index->text);
}

void op_search_free(struct op_search *search)
{
	op_vec_free(&search->image_folders);
	op_vec_free(&search->debug_folders);
	op_vec_free(&search->source_map);
	op_debuginfod_free(&search->servers);
	op_vec_free(&search->debug_files);
	op_pool_free(&search->text);
	index_free(&search->in_folders);
	index_free(&search->in_archive);
}

static struct op_error *index_as(struct op_name_index *index, const char *name, const char *path)
{
	uint32_t *last;

	OP_TRY_ALLOC(name = op_pool_string(&index->text, name));
	OP_TRY(op_index_map_slot(&index->last_with_name, (uintptr_t)name, OP_NONE, &last));
	return op_vec_push(
		&index->entries,
		(struct op_named_path){ path, OP_EXCHANGE(*last, (uint32_t)index->entries.count) });
}

/* The kernel knows the module in snd-pcm.ko as snd_pcm. */
static struct op_error *index_file(void *context, const char *path)
{
	struct op_name_index *index = context;
	char name[NAME_MAX + 1];

	OP_TRY_ALLOC(path = op_pool_copy(&index->text, path, strlen(path)));
	OP_TRY(index_as(index, op_path_base(path), path));
	snprintf(name, sizeof(name), "%s", op_path_base(path));
	char *suffix = strrchr(name, '.');
	if (!suffix || strcmp(suffix, MODULE_SUFFIX) != 0)
		return NULL;
	*suffix = '\0';
	for (char *at = name; (at = strpbrk(at, "-,"));)
		*at = '_';
	return index_as(index, name, path);
}

static struct op_error *add_if_there(op_candidate_vec *found, struct op_candidate candidate)
{
	OP_TRY_ALLOC(candidate.path);
	op_vec_each(earlier, found) {
		if (earlier->path == candidate.path)
			return NULL;
	}
	return access(candidate.path, F_OK) ? NULL : op_vec_push(found, candidate);
}

static struct op_error *add_named(struct op_name_index *index, const char *name,
				  struct op_pool *pool, op_candidate_vec *found)
{
	OP_TRY_ALLOC(name = op_pool_string(&index->text, name));
	const uint32_t *last = op_index_map_find(&index->last_with_name, (uintptr_t)name);

	for (uint32_t at = last ? *last : OP_NONE; at != OP_NONE;
	     at = index->entries.at[at].previous)
		OP_TRY(add_if_there(found, (struct op_candidate){
						   op_pool_string(pool, index->entries.at[at].path),
						   .is_by_name = true }));
	return NULL;
}

/* OProfile takes these folders to be inside the archive or the root, where there is one. */
static struct op_error *index_folders(struct op_search *search)
{
	const char *const tops[] = { "", search->archive, search->root };
	struct op_name_index *index = &search->in_folders;

	op_vec_each(folder, &search->image_folders) {
		for (size_t i = 0; i < OP_COUNT_OF(tops); i++) {
			if (!tops[i] || (*tops[i] && **folder != '/'))
				continue;
			const char *path = op_pool_printf(&index->text, "%s%s", tops[i], *folder);
			OP_TRY_ALLOC(path);
			OP_AUTO_FREE char *real = realpath(path, NULL);
			if (real)
				OP_TRY(op_file_walk(real, OP_WALK_READABLE, index_file, index));
		}
	}
	return NULL;
}

static struct op_error *add_under(const char *top, const char *path, struct op_pool *pool,
				  op_candidate_vec *found)
{
	OP_AUTO_FREE char *real = top ? realpath(top, NULL) : NULL;

	if (!real)
		return NULL;
	bool is_live = !strcmp(real, "/");
	return add_if_there(
		found, (struct op_candidate){
			       op_pool_printf(pool, "%s%s", is_live ? "" : real, path), is_live });
}

struct op_error *op_search_candidates(struct op_search *search, const char *path,
				      struct op_pool *pool, op_candidate_vec *found)
{
	OP_TRY(add_under(search->archive, path, pool, found));
	OP_TRY(add_under(search->root ?: "/", path, pool, found));
	if (!OP_EXCHANGE(search->in_folders.is_built, true))
		OP_TRY(index_folders(search));
	return add_named(&search->in_folders, op_path_base(path), pool, found);
}

struct op_error *op_search_in_archive(struct op_search *search, const char *name,
				      struct op_pool *pool, op_candidate_vec *found)
{
	struct op_name_index *index = &search->in_archive;

	if (search->archive && !OP_EXCHANGE(index->is_built, true))
		OP_TRY(op_file_walk(search->archive, OP_WALK_READABLE, index_file, index));
	return add_named(index, name, pool, found);
}
