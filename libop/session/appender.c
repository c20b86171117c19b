#include "libop/session/appender.h"

#include <fcntl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

#include "libop/base/file.h"
#include "libop/base/guard.h"
#include "libop/session/sample_file.h"

enum {
	PRIVATE = 0600,
	COMPRESSION_LEVEL = 3,
	BLOCKS_BEFORE_COMPACTING = 32,
	/* Unpacked. Its rows take ten times as much memory, and new threads add rows for ever. */
	LARGEST_COMPACTED = 3 << 20,
};

/* The folder may be another user's, who can put a link or a FIFO in it at any time. */
static int open_for_writing(const struct op_appender *appender, const char *name, int flags)
{
	const char *base = op_path_base(name);
	OP_AUTO_FREE char *inner = strndup(name, (size_t)(base - name));
	OP_AUTO_CLOSE int folder = inner ? op_guard_find_under(appender->folder, inner, 0) : -1;

	return folder < 0 ? -1
			  : openat(folder, base,
				   O_WRONLY | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC | flags,
				   PRIVATE);
}

static struct op_error *write_failed(const struct op_appender *appender, const char *name)
{
	return op_error_errno("cannot write %s/%s", appender->path, name);
}

struct op_error *op_appender_open(struct op_appender *appender, const char *path)
{
	struct op_file_name manifest = op_session_file_name(OP_FILE_MANIFEST);
	struct flock lock = { .l_type = F_WRLCK };

	appender->path = path;
	appender->folder = open(path, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	appender->manifest = open_for_writing(appender, manifest.text, 0);
	if (appender->manifest < 0)
		return write_failed(appender, manifest.text);
	fcntl(appender->manifest, F_OFD_SETLK, &lock);
	OP_TRY_ALLOC(appender->zstd = ZSTD_createCCtx());
	ZSTD_CCtx_setParameter(appender->zstd, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
	return NULL;
}

void op_appender_close(struct op_appender *appender)
{
	if (!appender->path)
		return;
	op_close(&appender->folder);
	op_close(&appender->manifest);
	ZSTD_freeCCtx(appender->zstd);
	op_vec_free(&appender->files);
	op_buffer_free(&appender->packed);
}

/* A block left by an epoch that was never finished would pass for part of the next. */
struct op_error *op_appender_resume(struct op_appender *appender, uint32_t file, uint64_t size)
{
	struct op_file_name name = op_session_file_name(file);
	OP_AUTO_CLOSE int fd = open_for_writing(appender, name.text, 0);

	if (fd < 0 || ftruncate(fd, (off_t)size))
		return write_failed(appender, name.text);
	OP_TRY(op_vec_extend(&appender->files, (size_t)file + 1));
	appender->files.at[file] = (struct op_appended_file){ .size = size, .unpacked_size = size };
	return NULL;
}

/* `fd` is -1 if it could not be opened. */
static struct op_error *write_bytes(const struct op_appender *appender, int fd, const char *name,
				    const struct op_buffer *bytes)
{
	struct op_error *error = fd < 0 ? NULL : op_file_write(fd, name, bytes->bytes, bytes->size);
	int cause = error ? error->system_errno : errno;

	if (op_succeeded(error) && fd >= 0)
		return NULL;
	errno = cause;
	return write_failed(appender, name);
}

/* Add `payload` to `name`, which has `*size` bytes. `*fd` stays open for the caller. */
static struct op_error *append(struct op_appender *appender, const char *name, uint32_t epoch,
			       struct op_payload *payload, uint64_t *size, int *fd)
{
	struct op_buffer *packed = &appender->packed;

	packed->size = 0;
	if (!*size)
		op_block_start_file(packed);
	OP_TRY(op_block_write(appender->zstd, epoch, payload, packed));

	*fd = open_for_writing(appender, name, *size ? O_APPEND : O_TRUNC);
	struct op_error *error = write_bytes(appender, *fd, name, packed);
	/* Half a first block would pass for a session, and push a real one out of `previous`. */
	if (error)
		(void)!ftruncate(*fd, (off_t)*size);
	else
		*size += packed->size;
	return error;
}

/* On a full disk, the room that a draft takes is wanted back. */
static struct op_error *drop_draft(const struct op_appender *appender, const char *draft,
				   struct op_error *error)
{
	if (error)
		unlinkat(appender->folder, draft, 0);
	return error;
}

/* Rewrite a sample file as one block, so that its size follows its distinct addresses. */
static struct op_error *compact(struct op_appender *appender, uint32_t file)
{
	OP_AUTO_CLEAR(op_pool_free) struct op_pool text = { 0 };
	OP_AUTO_CLEAR(op_block_reader_free) struct op_block_reader reader = { &text };
	OP_AUTO_CLEAR(op_block_file_free) struct op_block_file old = { 0 };
	OP_AUTO_CLEAR(op_sample_file_free) struct op_sample_file merged = { 0 };
	OP_AUTO_CLEAR(op_payload_free) struct op_payload payload = { 0 };
	struct op_appended_file *state = &appender->files.at[file];
	char draft[sizeof(old.name.text) + sizeof(OP_DRAFT_SUFFIX)];
	OP_AUTO_CLOSE int fd = -1;
	uint64_t size = 0;

	OP_TRY(op_block_file_read(appender->folder, file, &old));
	if (!old.blocks.count || op_vec_last(&old.blocks)->end != state->size)
		return op_error_new(OP_ECORRUPT, "%s/%s was changed during the recording",
				    appender->path, old.name.text);
	uint32_t epoch = op_block_file_last_epoch(&old);
	OP_TRY(op_block_file_visit(&old, epoch, &reader, op_sample_file_add_table, &merged));
	OP_TRY(op_sample_file_write(&merged, true, &payload));
	uint64_t unpacked_size = payload.bytes.size;

	snprintf(draft, sizeof(draft), "%s" OP_DRAFT_SUFFIX, old.name.text);
	OP_TRY(drop_draft(appender, draft, append(appender, draft, epoch, &payload, &size, &fd)));
	if (fdatasync(fd) || renameat(appender->folder, draft, appender->folder, old.name.text))
		return drop_draft(appender, draft, write_failed(appender, old.name.text));
	*state = (struct op_appended_file){ size, size, unpacked_size };
	return NULL;
}

static bool is_worth_compacting(const struct op_appended_file *state)
{
	return state->size >= 2 * state->size_when_compacted &&
	       state->unpacked_size <= LARGEST_COMPACTED &&
	       (state->blocks_since_compacted >= BLOCKS_BEFORE_COMPACTING ||
		state->unpacked_size >= LARGEST_COMPACTED / 2);
}

struct op_error *op_appender_write(struct op_appender *appender, uint32_t file, uint32_t epoch,
				   struct op_payload *payload)
{
	OP_AUTO_CLOSE int fd = -1;

	OP_TRY(op_vec_extend(&appender->files, (size_t)file + 1));
	struct op_appended_file *state = &appender->files.at[file];
	/* Before appending, so that only epochs which the manifest lists are merged. */
	if (file >= OP_FILE_IMAGES && is_worth_compacting(state))
		OP_TRY(compact(appender, file));
	state->blocks_since_compacted++;
	state->unpacked_size += payload->bytes.size;
	return append(appender, op_session_file_name(file).text, epoch, payload, &state->size, &fd);
}

/* A source that has shrunk leaves a hole. */
static bool copy_part(int to, const struct op_elf_copy *elf, struct op_range part)
{
	off_t from = (off_t)(elf->start + part.start);
	ssize_t copied = 1;

	if (lseek(to, (off_t)part.start, SEEK_SET) < 0)
		return false;
	for (; part.start < part.end && copied > 0; part.start += (uint64_t)copied)
		copied = sendfile(to, elf->fd, &from, (size_t)(part.end - part.start));
	return copied >= 0;
}

struct op_error *op_appender_write_elf(struct op_appender *appender, struct op_file_name name,
				       const struct op_elf_copy *elf)
{
	char draft[sizeof(name.text) + sizeof(OP_DRAFT_SUFFIX)];

	if (!strncmp(name.text, OP_JIT_FOLDER, strlen(OP_JIT_FOLDER)))
		mkdirat(appender->folder, OP_JIT_FOLDER, S_IRWXU);
	snprintf(draft, sizeof(draft), "%s" OP_DRAFT_SUFFIX, name.text);
	OP_AUTO_CLOSE int fd = open_for_writing(appender, draft, O_TRUNC);
	bool is_written = fd >= 0 && !ftruncate(fd, (off_t)elf->size);

	op_vec_each(part, &elf->parts)
		is_written = is_written && copy_part(fd, elf, *part);
	if (!is_written || renameat(appender->folder, draft, appender->folder, name.text))
		return drop_draft(appender, draft, write_failed(appender, name.text));
	return NULL;
}
