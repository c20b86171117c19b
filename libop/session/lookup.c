#include "libop/session/lookup.h"

#include "libop/base/file.h"
#include "libop/base/guard.h"
#include "libop/image/debug_file.h"
#include "libop/image/debug_search.h"
#include "libop/session/block.h"

/* `*image` stays NULL if the session has no such file. */
static struct op_error *open_own(const struct op_session *session, const char *name,
				 struct op_image **image)
{
	struct op_image_source source = { .path = name };

	OP_TRY_ALLOC(name);
	OP_TRY(op_session_open_own_file(session, name, &source.fd));
	return source.fd < 0 ? NULL : op_image_open(source, OP_IMAGE_MAP, image);
}

static struct op_error *open_own_image(const struct op_session *session, uint32_t id,
				       struct op_image **image)
{
	const struct op_sample_file *stored = &session->images.at[id];
	const struct op_image_header *header = &stored->header;
	struct op_image_source source = { .path = header->path };

	if (stored->contents.size) {
		OP_TRY(op_file_from_bytes(stored->contents.at, stored->contents.size, &source.fd));
		return op_image_open(source, OP_IMAGE_MAP, image);
	}
	OP_TRY(open_own(session, op_session_elf_name(id, header->kind).text, image));
	if (!*image || header->kind != OP_IMAGE_GENERATED ||
	    !strcmp(header->identity.build_id.hex, op_image_info(*image)->identity.build_id.hex))
		return NULL;
	op_image_close(OP_TAKE(*image));
	return op_error_new(OP_EREFUSED, "the session's copy of its code is of another moment");
}

/* Append each path at which the container may be now. */
static struct op_error *list_paths(const struct op_session *session,
				   const struct op_image_header *header, struct op_pool *text,
				   op_path_vec *paths)
{
	OP_AUTO_VEC op_candidate_vec candidates = { 0 };

	if (*header->found_at)
		OP_TRY(op_vec_push(paths, header->found_at));
	OP_TRY(op_search_candidates(session->search, header->path, text, &candidates));
	op_vec_each(candidate, &candidates)
		OP_TRY(op_vec_push(paths, candidate->path));
	/* It has to match, so even with a root the recorded path can do no harm. */
	return session->search->root || !paths->count ? op_vec_push(paths, header->path) : NULL;
}

/*
 * Whether `image` has its code at the offsets that were sampled. Stripping may move it. Generated
 * code has one segment with no end, since its image grew after its header was stored.
 */
static bool has_layout(const struct op_image *image, const struct op_sample_file *stored)
{
	const op_segment_vec *found = &op_image_info(image)->segments;

	return !stored->segments.count || stored->header.kind == OP_IMAGE_GENERATED ||
	       op_image_info(image)->source.size == stored->header.size ||
	       (stored->segments.count == found->count &&
		!memcmp(stored->segments.at, found->at, found->count * sizeof(*found->at)));
}

static struct op_error *open_at(const char *path, const struct op_image_header *header,
				struct op_image **out)
{
	struct op_image_source source = { -1, header->embedded_offset, 0, path };
	OP_AUTO(op_image_close) struct op_image *image = NULL;

	OP_TRY(op_guard_open(AT_FDCWD, path, OP_OWN_CHOICE, &source.fd));
	OP_TRY(op_image_open(source, OP_IMAGE_MAP, &image));
	if (!op_identity_equal(&header->identity, &op_image_info(image)->identity))
		return op_error_new(OP_EREFUSED, "%s has changed since it was recorded", path);
	if (!op_image_meets(image, OP_NEED_CODE))
		return op_error_new(OP_ENOTFOUND, "%s is a debug file, with no code", path);
	*out = OP_TAKE(image);
	return NULL;
}

static bool is_absence(const struct op_error *error)
{
	return error->system_errno == ENOENT || error->system_errno == ENOTDIR;
}

static struct op_error *nowhere(const struct op_session *session, const char *path)
{
	const struct op_search *search = session->search;
	const char *top = search->archive ?: search->root;

	return op_error_new(OP_ENOTFOUND, "there is no %s%s%s%s", path, top ? ", here or in " : "",
			    top ?: "",
			    search->image_folders.count ? ", and none in the image path" : "");
}

/*
 * At its path, under the root or in the image folders. Of several copies, one that meets `wish`
 * is taken. The error is the first that tells of more than an absence.
 */
static struct op_error *open_by_path(const struct op_session *session,
				     const struct op_image_header *header, enum op_debug_need wish,
				     struct op_image **image)
{
	OP_AUTO_CLEAR(op_pool_free) struct op_pool text = { 0 };
	OP_AUTO_VEC op_path_vec paths = { 0 };
	struct op_error *reason = NULL;

	if ((header->is_kept || header->kind == OP_IMAGE_GENERATED) && !*header->found_at)
		return op_error_new(OP_ENOTFOUND, "the session's copy of its code is missing");
	if (header->kind != OP_IMAGE_FILE && !*header->found_at)
		return op_error_new(OP_EUNSUPPORTED, "no file holds its code");
	OP_TRY(list_paths(session, header, &text, &paths));
	op_vec_each(path, &paths) {
		OP_AUTO(op_image_close) struct op_image *copy = NULL;
		struct op_error *error = open_at(*path, header, &copy);

		if (error && !reason && !is_absence(error))
			reason = OP_TAKE(error);
		op_error_free(error);
		if (copy && (!*image || op_image_meets(copy, wish)))
			copy = OP_EXCHANGE(*image, copy);
		if (op_image_meets(*image, wish))
			break;
	}
	if (*image) {
		op_error_free(reason);
		return NULL;
	}
	return reason ?: nowhere(session, header->path);
}

static struct op_debug_query query_for(const struct op_image_header *header,
				       enum op_debug_need need, const struct op_image *image)
{
	return (struct op_debug_query){ need, header->identity.build_id, header->path, image };
}

static struct op_image *search_everywhere(const struct op_session *session,
					  struct op_debug_query query)
{
	return op_debug_search_local(session->search, &query)
		       ?: op_debug_search_remote(session->search, &query);
}

static struct op_error *open_recorded(const struct op_session *session, uint32_t id,
				      enum op_debug_need wish, struct op_image **image)
{
	OP_TRY(open_own_image(session, id, image));
	return *image ? NULL : open_by_path(session, &session->images.at[id].header, wish, image);
}

struct op_error *op_session_open_image(const struct op_session *session, uint32_t id,
				       struct op_image **out)
{
	const struct op_sample_file *stored = &session->images.at[id];
	OP_AUTO(op_image_close) struct op_image *image = NULL;
	struct op_error *reason = open_recorded(session, id, OP_NEED_CODE, &image);

	if (reason && stored->header.kind == OP_IMAGE_FILE)
		image = search_everywhere(session, query_for(&stored->header, OP_NEED_CODE, NULL));
	if (!image)
		return reason;
	op_error_free(reason);
	if (!has_layout(image, stored))
		return op_error_new(OP_EREFUSED, "%s has its code at other offsets than what ran",
				    op_image_info(image)->source.path);
	*out = OP_TAKE(image);
	return NULL;
}

/* Takes `about_image`, which is why the image itself could not be read, or NULL. */
static struct op_error *no_debug_file(const struct op_session *session,
				      const struct op_image_header *header, const char *lack,
				      struct op_error *about_image, const char *remedy)
{
	OP_AUTO_CLEAR(op_pool_free) struct op_pool text = { 0 };
	const char *places = op_debug_search_places(session->search, &text);
	struct op_error *error = op_error_new(
		OP_ENOTFOUND, "%s, and no debug file%s%s is beside it or in %s; %s",
		about_image ? about_image->message : lack,
		*header->identity.build_id.hex ? " with build id " : "",
		header->identity.build_id.hex, places ?: OP_DEBUG_ROOT,
		about_image ? "name a folder that has either with --debug-dir" : remedy);

	op_error_free(about_image);
	return error;
}

struct op_error *op_session_open_symbols(const struct op_session *session, uint32_t id,
					 struct op_image **out)
{
	const struct op_image_header *header = &session->images.at[id].header;
	OP_AUTO(op_image_close) struct op_image *image = NULL;

	/* The session's own copies are not opened: their names are in it already. */
	op_error_free(open_by_path(session, header, OP_NEED_SYMBOLS, &image));
	if (op_image_meets(image, OP_NEED_SYMBOLS)) {
		*out = op_image_info(image)->source.size == header->size ? NULL : OP_TAKE(image);
		return NULL;
	}
	*out = search_everywhere(session, query_for(header, OP_NEED_SYMBOLS, image));
	if (*out)
		return NULL;
	return no_debug_file(session, header, "it is stripped", NULL,
			     *header->identity.build_id.hex
				     ? "install its debug package, or give --debug-dir"
				     : "it has no build id, so give --debug-dir the file that its "
				       ".gnu_debuglink names, or link it with one");
}

const char *op_session_image_name(const struct op_session *session, uint32_t image,
				  struct op_pool *pool)
{
	return op_pool_string(
		pool, op_session_elf_name(image, session->images.at[image].header.kind).text);
}

const char *op_session_debug_name(uint32_t image, const struct op_build_id *id,
				  struct op_pool *pool)
{
	/* An id from a session is any text, and must not be able to name another folder. */
	if (*id->hex && !id->hex[strspn(id->hex, "0123456789abcdef")])
		return op_pool_printf(pool, "debug/%s.debug", id->hex);
	return op_pool_printf(pool, "debug/image-%u.debug", image);
}

static struct op_error *open_own_debug_file(const struct op_session *session, uint32_t id,
					    const struct op_build_id *build_id,
					    struct op_image **file)
{
	OP_AUTO_CLEAR(op_pool_free) struct op_pool text = { 0 };

	return open_own(session, op_session_debug_name(id, build_id, &text), file);
}

static struct op_error *open_main(const struct op_session *session, uint32_t id,
				  struct op_image **main)
{
	const struct op_image_header *header = &session->images.at[id].header;
	OP_AUTO(op_image_close) struct op_image *image = NULL;

	OP_TRY(open_own_debug_file(session, id, &header->identity.build_id, main));
	if (op_image_meets(*main, OP_NEED_LINES))
		return NULL;
	op_image_close(OP_TAKE(*main));

	struct op_error *about_image = open_recorded(session, id, OP_NEED_LINES, &image);
	if (op_image_meets(image, OP_NEED_LINES))
		*main = OP_TAKE(image);
	else if (header->kind == OP_IMAGE_GENERATED)
		return about_image ?: op_error_new(OP_ENOTFOUND, "its runtime announced none");
	else
		*main = search_everywhere(session, query_for(header, OP_NEED_LINES, image));
	if (!*main)
		return no_debug_file(
			session, header, "it has no debug information", about_image,
			"build it with -g, install its debug package, or give --debug-dir");
	op_error_free(about_image);
	return NULL;
}

/* libdw would take any file at that path, whatever its build id, and show its names. */
static struct op_error *open_shared(const struct op_session *session, uint32_t id,
				    struct op_debug_files *files)
{
	OP_AUTO_CLEAR(op_pool_free) struct op_pool text = { 0 };
	const char *beside = op_image_info(files->main)->source.path;
	struct op_debug_query query;

	if (!op_image_shared_part(files->main, &query))
		return NULL;
	if (*query.path != '/') {
		OP_AUTO_FREE char *real = realpath(beside, NULL);

		beside = real ?: beside;
		OP_TRY_ALLOC(query.path = op_pool_printf(&text, "%.*s%s",
							 (int)(op_path_base(beside) - beside),
							 beside, query.path));
	}
	OP_TRY(open_own_debug_file(session, id, &query.id, &files->shared));
	files->shared = files->shared ?: search_everywhere(session, query);
	if (files->shared)
		return NULL;
	return op_error_new(OP_ENOTFOUND,
			    "part of its debug information, with build id %s, is not at %s or in "
			    "%s; name a folder that has it with --debug-dir",
			    query.id.hex, query.path,
			    op_debug_search_places(session->search, &text) ?: OP_DEBUG_ROOT);
}

struct op_error *op_session_open_debug_files(const struct op_session *session, uint32_t id,
					     struct op_debug_files *files)
{
	OP_TRY(open_main(session, id, &files->main));
	return open_shared(session, id, files);
}

struct op_error *op_session_open_lines(const struct op_session *session, uint32_t id,
				       struct op_lines **lines)
{
	OP_AUTO_CLEAR(op_debug_files_close) struct op_debug_files files = { 0 };

	OP_TRY(op_session_open_debug_files(session, id, &files));
	return op_lines_open(&files, lines);
}
