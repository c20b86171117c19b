#include "libop/base/file.h"

#include <fcntl.h>
#include <fts.h>
#include <limits.h>
#include <stdarg.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

int op_file_reopen(int handle, int flags)
{
	char link[32];

	snprintf(link, sizeof(link), "/proc/self/fd/%d", handle);
	/* Otherwise the owner of a lease on the file could hold us up. */
	return open(link, flags | O_NONBLOCK | O_CLOEXEC);
}

struct op_error *op_file_open_regular(const char *path, int *fd)
{
	OP_AUTO_CLOSE int handle = open(path, O_PATH | O_CLOEXEC);
	struct stat status;

	if (handle < 0 || fstat(handle, &status))
		return op_error_errno("cannot open %s", path);
	if (!S_ISREG(status.st_mode))
		return op_error_new(OP_EREFUSED, "%s is not a regular file", path);
	*fd = op_file_reopen(handle, O_RDONLY);
	return *fd < 0 ? op_error_errno("cannot open %s", path) : NULL;
}

struct op_error *op_file_read_rest(int fd, const char *name, struct op_buffer *out)
{
	enum {
		LEAST_READ = 4096
	};

	for (;;) {
		uint8_t *room = op_buffer_room(out, LEAST_READ);

		OP_TRY_ALLOC(room);
		ssize_t got = TEMP_FAILURE_RETRY(read(fd, room, out->capacity - out->size));
		if (got < 0)
			return op_error_errno("cannot read %s", name);
		if (!got) {
			*room = '\0';
			return NULL;
		}
		out->size += (size_t)got;
	}
}

OP_PRINTF(2, 0)
static struct op_error *read_whole(struct op_buffer *contents, const char *path_format,
				   va_list arguments)
{
	char path[PATH_MAX];

	vsnprintf(path, sizeof(path), path_format, arguments);
	OP_AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	return fd < 0 ? op_error_errno("cannot open %s", path)
		      : op_file_read_rest(fd, path, contents);
}

char *op_file_read_words(const char *path_format, ...)
{
	OP_AUTO_BUFFER struct op_buffer contents = { 0 };
	va_list arguments;

	va_start(arguments, path_format);
	bool is_read = op_succeeded(read_whole(&contents, path_format, arguments));
	va_end(arguments);
	for (size_t i = 0; i < contents.size; i++)
		contents.bytes[i] = contents.bytes[i] ?: ' ';
	return is_read ? (char *)OP_TAKE(contents.bytes) : NULL;
}

struct op_error *op_file_read_text(char **text, const char *path_format, ...)
{
	OP_AUTO_BUFFER struct op_buffer contents = { 0 };
	va_list arguments;

	va_start(arguments, path_format);
	struct op_error *error = read_whole(&contents, path_format, arguments);
	va_end(arguments);
	OP_TRY(error);
	if (contents.size && contents.bytes[contents.size - 1] == '\n')
		contents.bytes[contents.size - 1] = '\0';
	*text = (char *)OP_TAKE(contents.bytes);
	return NULL;
}

long op_file_read_number(const char *path, long otherwise)
{
	OP_AUTO_FREE char *text = NULL;
	char *end;

	if (!op_succeeded(op_file_read_text(&text, "%s", path)))
		return otherwise;
	long number = strtol(text, &end, 10);
	return end == text ? otherwise : number;
}

bool op_file_read_at(int fd, uint64_t offset, void *bytes, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t got = TEMP_FAILURE_RETRY(
			pread(fd, (char *)bytes + done, size - done, (off_t)(offset + done)));

		if (got <= 0)
			return false;
		done += (size_t)got;
	}
	return true;
}

struct op_error *op_file_write(int fd, const char *name, const void *bytes, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t put =
			TEMP_FAILURE_RETRY(write(fd, (const char *)bytes + done, size - done));

		if (put < 0)
			return op_error_errno("cannot write %s", name);
		done += (size_t)put;
	}
	return NULL;
}

struct op_error *op_file_from_bytes(const void *bytes, size_t size, int *fd)
{
	OP_AUTO_CLOSE int file = memfd_create("opsis", MFD_CLOEXEC);

	if (file < 0)
		return op_error_errno("cannot create a file in memory");
	OP_TRY(op_file_write(file, "a file in memory", bytes, size));
	*fd = OP_TAKE_FD(file);
	return NULL;
}

OP_DEFINE_AUTO(FTS *, fts_close);

static int compare_names(const FTSENT **a, const FTSENT **b)
{
	return strcmp((*a)->fts_name, (*b)->fts_name);
}

struct op_error *op_file_walk(const char *folder, enum op_walk_reach reach,
			      struct op_error *(*visit)(void *context, const char *path),
			      void *context)
{
	char *const roots[] = { (char *)folder, NULL };
	OP_AUTO(fts_close)
	FTS *tree = fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR | FTS_NOSTAT,
			     compare_names);

	if (!tree)
		return op_error_errno("cannot read %s", folder);
	for (const FTSENT *entry; (entry = fts_read(tree));) {
		if (entry->fts_errno && reach == OP_WALK_ALL) {
			errno = entry->fts_errno;
			return op_error_errno("cannot read %s", entry->fts_path);
		}
		if (!entry->fts_errno && entry->fts_level && entry->fts_info != FTS_D &&
		    entry->fts_info != FTS_DP && entry->fts_info != FTS_DC)
			OP_TRY(visit(context, entry->fts_path));
	}
	return errno && reach == OP_WALK_ALL ? op_error_errno("cannot read %s", folder) : NULL;
}

void op_file_close_others(int kept)
{
	for (int fd = 0; fd < kept; fd++)
		if (fd != STDERR_FILENO)
			close(fd);
	closefrom((kept > STDERR_FILENO ? kept : STDERR_FILENO) + 1);
}

const char *op_path_base(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

size_t op_path_length_before_deleted(const char *path)
{
	static const char mark[] = " (deleted)";
	size_t length = strlen(path);
	size_t before = length - strlen(mark);

	return length > strlen(mark) && !strcmp(path + before, mark) ? before : length;
}

char *op_path_flatten(const char *path)
{
	char *flat = malloc(strlen(path) + 2), *end = flat;

	for (size_t length; flat && *(path += strspn(path, "/")); path += length) {
		length = strcspn(path, "/");
		if (length == 2 && !strncmp(path, "..", length)) {
			end = memrchr(flat, '/', (size_t)(end - flat)) ?: flat;
		} else if (length > 1 || *path != '.') {
			*end++ = '/';
			end = mempcpy(end, path, length);
		}
	}
	if (flat)
		*end = '\0';
	return flat;
}
