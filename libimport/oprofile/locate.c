#include "libimport/oprofile/locate.h"

#include <inttypes.h>
#include <sys/stat.h>

#include "libimport/namer.h"
#include "libop/base/file.h"

static struct op_error *not_found(const struct op_search *search, const char *path)
{
	const char *root = search->archive ?: search->root;

	return op_error_remedy(
		op_error_new(OP_ENOTFOUND, "there is no %s%s%s%s", path, root ? " under " : "",
			     root ?: "",
			     search->image_folders.count ? ", nor in --image-path" : ""),
		"give the folder that holds it with --image-path");
}

struct op_error *op_odb_locate(struct op_search *search, const char *path, uint64_t mtime,
			       struct op_pool *pool, struct op_odb_location *location)
{
	OP_AUTO_VEC op_candidate_vec candidates = { 0 };
	const struct op_candidate *copy = NULL, *rival = NULL;
	struct stat status;

	OP_TRY(op_search_candidates(search, path, pool, &candidates));
	op_vec_each(candidate, &candidates) {
		if (!stat(candidate->path, &status) && (uint64_t)status.st_mtime == mtime) {
			*location = (struct op_odb_location){ candidate->path };
			return NULL;
		}
		if (!candidate->is_live && !copy)
			copy = candidate;
		else if (copy && copy->is_by_name)
			rival = candidate;
	}
	if (rival)
		return op_error_remedy(
			op_error_new(OP_EREFUSED, "it could be %s or %s, and neither has its mtime",
				     copy->path, rival->path),
			"narrow --image-path to the right one");
	if (copy) {
		*location = (struct op_odb_location){ copy->path, true };
		return NULL;
	}
	if (!candidates.count)
		return not_found(search, path);
	return op_error_remedy(
		op_error_new(OP_EREFUSED,
			     mtime ? "%s has another mtime than the file that was sampled"
				   : "no mtime was recorded for %s, so it may be another file",
			     path),
		"if it is the same, or you have a copy, give its folder with --image-path");
}

/* oparchive puts a .jo under the path that the session had, which nothing records. */
static struct op_error *find_archived_jit_file(struct op_search *search, const char *tail,
					       struct op_pool *pool, const char **found)
{
	OP_AUTO_VEC op_candidate_vec candidates = { 0 };

	OP_TRY(op_search_in_archive(search, op_path_base(tail), pool, &candidates));
	op_vec_each(candidate, &candidates) {
		size_t length = strlen(candidate->path);

		if (length > strlen(tail) && !strcmp(candidate->path + length - strlen(tail), tail))
			*found = candidate->path;
	}
	return NULL;
}

struct op_error *op_odb_locate_jit_file(struct op_search *search, const char *folder,
					const char *name, struct op_pool *pool, const char **found,
					const char **shown)
{
	const char *beside = op_pool_printf(pool, "%s/%s", folder, name);
	const char *tail = op_pool_printf(pool, "/%s/%s", op_path_base(folder), name);
	const char *archive = search->archive;

	OP_TRY_ALLOC(beside && tail);
	*found = access(beside, F_OK) ? NULL : beside;
	if (!*found && archive)
		OP_TRY(find_archived_jit_file(search, tail, pool, found));
	bool is_archived = archive && !strncmp(beside, archive, strlen(archive));
	OP_TRY_ALLOC(*shown = op_pool_string(pool, beside + (is_archived ? strlen(archive) : 0)));
	return NULL;
}

static struct op_error *open_spu_at(const char *path, uint64_t offset, struct op_image **out)
{
	OP_AUTO(op_image_close) struct op_image *image = NULL;

	OP_TRY(op_import_open_elf(path, offset, &image));
	if (op_image_info(image)->machine != EM_SPU)
		return op_error_new(OP_ECORRUPT, "there is no SPU program at 0x%" PRIx64 " in %s",
				    offset, path);
	*out = OP_TAKE(image);
	return NULL;
}

/* The kernel measured from the start of a mapping, which for data is not that of the file. */
static struct op_image *open_spu_in_later_mapping(const char *path, uint64_t offset)
{
	static const uint64_t page_sizes[] = { 4096, 65536 };
	OP_AUTO(op_image_close) struct op_image *container = NULL;
	OP_AUTO(op_image_close) struct op_image *only = NULL;

	if (!op_succeeded(op_image_open_path(path, OP_IMAGE_COPY, &container)))
		return NULL;
	op_vec_each(load, &op_image_info(container)->loads) {
		for (size_t i = 0; i < OP_COUNT_OF(page_sizes); i++) {
			OP_AUTO(op_image_close) struct op_image *image = NULL;
			uint64_t at = (load->offsets.start & ~(page_sizes[i] - 1)) + offset;

			if (at < load->offsets.start || at >= load->offsets.end ||
			    !op_succeeded(open_spu_at(path, at, &image)))
				continue;
			if (!only)
				only = OP_TAKE(image);
			else if (op_image_info(only)->source.embedded_offset != at)
				return NULL;
		}
	}
	return OP_TAKE(only);
}

struct op_error *op_odb_open_spu(const char *path, uint64_t embedded_offset,
				 struct op_image **image)
{
	struct op_error *error = open_spu_at(path, embedded_offset, image);

	if (!error || !embedded_offset ||
	    !(*image = open_spu_in_later_mapping(path, embedded_offset)))
		return error;
	op_error_free(error);
	return NULL;
}
