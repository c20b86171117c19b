#include <sys/stat.h>

#include "libop/base/clock.h"
#include "libop/base/file.h"
#include "libop/base/guard.h"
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
	const char *path, *tried, *refusal;
	int fd;
	bool is_by_build_id; /* so its time is only that of the download */
};

static void attempt_free(struct attempt *attempt)
{
	op_pool_free(&attempt->text);
	op_close(&attempt->fd);
}

/* Takes `failure`, which is NULL if the file at `path` has been opened. */
static struct op_error *note_try(struct attempt *attempt, const char *path,
				 struct op_error *failure)
{
	attempt->path = path;
	if (failure && failure->code == OP_EREFUSED)
		attempt->refusal = op_pool_string(&attempt->text, failure->message);
	if (!op_succeeded(failure))
		OP_TRY_ALLOC(attempt->tried =
				     op_pool_printf(&attempt->text, "%s%s%s", attempt->tried ?: "",
						    attempt->tried ? " or " : "", path));
	return NULL;
}

static struct op_error *try_under(struct attempt *attempt, const char *root, const char *path)
{
	OP_AUTO_CLOSE int folder = open(root, O_PATH | O_CLOEXEC);
	const char *whole = op_pool_printf(&attempt->text, "%s%s", root, path);

	OP_TRY_ALLOC(whole);
	return note_try(attempt, whole, op_guard_open_under(folder, path, &attempt->fd));
}

/* Debug information can name any file as a source, so it matters who made the image. */
static struct op_chooser chooser_of_sources(const struct op_image_header *header)
{
	if (*header->found_at)
		return op_guard_author_of(header->found_at);
	return header->kind == OP_IMAGE_FILE && !header->is_kept ? op_guard_author_of(header->path)
								 : OP_UNKNOWN_CHOOSER;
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
	if (attempt->fd < 0 && mapped == path && search->root && *path == '/')
		OP_TRY(try_under(attempt, search->root, path));
	/* A folder that the user has named is meant to be read, but nothing above it is. */
	struct op_chooser chooser = mapped != path && !strstr(path, "../")
					    ? OP_OWN_CHOICE
					    : chooser_of_sources(&session->images.at[image].header);
	if (attempt->fd < 0)
		OP_TRY(note_try(attempt, mapped,
				op_guard_open(AT_FDCWD, mapped, chooser, &attempt->fd)));
	if (attempt->fd >= 0)
		return NULL;

	bool asks = *path == '/' && session->images.at[image].header.kind == OP_IMAGE_FILE;
	OP_AUTO_FREE char *cached =
		asks ? op_debuginfod_fetch(&search->servers, OP_DOWNLOAD_SOURCE, id, path) : NULL;
	if (!cached && attempt->refusal)
		return op_error_new(OP_EREFUSED,
				    "%s; say where the source is with --source-map FROM=TO",
				    attempt->refusal);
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
