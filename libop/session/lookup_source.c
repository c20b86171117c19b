#include <sys/stat.h>

#include "libop/base/clock.h"
#include "libop/base/file.h"
#include "libop/session/lookup.h"

const char *op_session_source_name(uint32_t image, const char *path, struct op_pool *pool)
{
	OP_AUTO_FREE char *flat = op_path_flatten(path);

	if (!flat)
		return NULL;
	/* Two images may mean different files by one relative path. */
	return *path == '/' ? op_pool_printf(pool, "sources/root%s", flat)
			    : op_pool_printf(pool, "sources/%u%s", image, flat);
}

struct attempt {
	struct op_pool text;
	const char *path, *tried;
	int fd;
	bool is_by_build_id; /* so its time is only that of the download */
};

static void attempt_free(struct attempt *attempt)
{
	op_pool_free(&attempt->text);
	op_close(&attempt->fd);
}

/* `path` is from the attempt's pool. */
static struct op_error *try_path(struct attempt *attempt, const char *path)
{
	OP_TRY_ALLOC(path);
	if (attempt->fd >= 0 || path == attempt->path)
		return NULL;
	attempt->path = path;
	if (!op_succeeded(op_file_open_regular(path, &attempt->fd)))
		OP_TRY_ALLOC(attempt->tried =
				     op_pool_printf(&attempt->text, "%s%s%s", attempt->tried ?: "",
						    attempt->tried ? " or " : "", path));
	return NULL;
}

static struct op_error *find(const struct op_session *session, uint32_t image, const char *path,
			     struct attempt *attempt)
{
	const struct op_build_id *id = &session->images.at[image].header.identity.build_id;
	struct op_search *search = session->search;
	struct op_pool *text = &attempt->text;
	const char *own = op_session_source_name(image, path, text);
	const char *mapped = op_source_map_apply(&search->source_map, path, text);

	OP_TRY_ALLOC(own && mapped);
	OP_TRY(op_session_open_own_file(session, own, &attempt->fd));
	if (attempt->fd >= 0)
		attempt->path = path;
	if (mapped == path && search->root && *path == '/')
		OP_TRY(try_path(attempt, op_pool_printf(text, "%s%s", search->root, path)));
	OP_TRY(try_path(attempt, mapped));
	if (attempt->fd >= 0)
		return NULL;

	bool asks = *path == '/' && session->images.at[image].header.kind == OP_IMAGE_FILE;
	OP_AUTO_FREE char *cached =
		asks ? op_debuginfod_fetch(&search->servers, OP_DOWNLOAD_SOURCE, id, path) : NULL;
	if (!cached)
		return op_error_new(
			OP_ENOTFOUND, "there is no %s%s; say where it is with --source-map FROM=TO",
			attempt->tried,
			asks && search->servers.urls ? ", and debuginfod gave none" : "");
	attempt->path = path;
	attempt->is_by_build_id = true;
	return op_file_open_regular(cached, &attempt->fd);
}

struct op_error *op_session_read_source(const struct op_session *session, uint32_t image,
					const char *folder, const char *file,
					struct op_source_text *source)
{
	OP_AUTO_CLEAR(attempt_free) struct attempt attempt = { .fd = -1 };
	const char *path = op_source_path(folder, file, &attempt.text);
	struct stat status;

	OP_TRY_ALLOC(path);
	OP_TRY(find(session, image, path, &attempt));
	OP_TRY_ALLOC(source->path = strdup(attempt.path));
	if (!attempt.is_by_build_id && !fstat(attempt.fd, &status))
		source->mtime_ns = op_timespec_ns(status.st_mtim);
	return op_file_read_rest(attempt.fd, source->path, &source->bytes);
}

void op_source_text_free(struct op_source_text *text)
{
	free(OP_TAKE(text->path));
	op_buffer_free(&text->bytes);
}
