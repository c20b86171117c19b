#include "libop/session/lookup.h"

#include <sys/stat.h>

#include "libop/base/clock.h"
#include "libop/base/file.h"

static struct op_error *open_contents(const struct op_sample_file *file, struct op_image **out)
{
	struct op_image_source source = { .path = file->header.path };

	OP_TRY(op_file_from_bytes(file->contents.at, file->contents.size, &source.fd));
	return op_image_open(source, OP_IMAGE_MAP, out);
}

struct op_error *op_session_open_image(const struct op_session *session, uint32_t id,
				       struct op_image **out)
{
	const struct op_sample_file *stored = &session->images.at[id];
	OP_AUTO_CLEAR(op_pool_free) struct op_pool text = { 0 };
	OP_AUTO(op_image_close) struct op_image *image = NULL;

	if (stored->contents.size)
		return open_contents(stored, out);
	if (stored->header.kind != OP_IMAGE_FILE && stored->header.kind != OP_IMAGE_GENERATED)
		return op_error_new(OP_EUNSUPPORTED, "no file holds its code");
	struct op_image_file file = op_session_image_file(session, id, &text);
	struct op_image_source source = { -1, file.embedded_offset, 0, file.path };

	OP_TRY_ALLOC(file.path);
	OP_TRY(op_file_open_regular(source.path, &source.fd));
	OP_TRY(op_image_open(source, OP_IMAGE_MAP, &image));
	if (!file.is_copy &&
	    !op_identity_equal(&stored->header.identity, &op_image_info(image)->identity))
		return op_error_new(OP_EREFUSED, "%s has changed since it was recorded", file.path);
	*out = OP_TAKE(image);
	return NULL;
}

struct op_error *op_session_open_lines(const struct op_session *session, uint32_t id,
				       struct op_lines **lines)
{
	OP_AUTO_CLEAR(op_pool_free) struct op_pool text = { 0 };
	struct op_image_file file = op_session_image_file(session, id, &text);

	OP_TRY_ALLOC(file.path);
	return op_lines_open(file, &session->images.at[id].header.identity, lines);
}

struct op_error *op_session_read_source(const struct op_session *session, uint32_t id,
					const char *folder, const char *file,
					struct op_source_text *text)
{
	bool is_joined = *file != '/' && folder && *folder == '/';
	OP_AUTO_CLOSE int fd = -1;
	struct stat status;

	(void)session;
	(void)id;
	if (asprintf(&text->path, "%s%s%s", is_joined ? folder : "", is_joined ? "/" : "", file) <
	    0)
		return op_error_nomem();
	if (!op_succeeded(op_file_open_regular(text->path, &fd)) || fstat(fd, &status))
		return op_error_new(OP_ENOTFOUND, "there is no %s", text->path);
	text->mtime_ns = op_timespec_ns(status.st_mtim);
	return op_file_read_rest(fd, text->path, &text->bytes);
}

void op_source_text_free(struct op_source_text *text)
{
	free(OP_TAKE(text->path));
	op_buffer_free(&text->bytes);
}
