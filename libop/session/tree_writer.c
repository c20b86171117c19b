#include "libop/session/tree_writer.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <sys/stat.h>

#include "libop/base/clock.h"
#include "libop/base/file.h"
#include "libop/base/folders.h"
#include "libop/session/store.h"

struct op_tree_writer {
	struct op_pool text;
	const char *folder;
	const char *session;  /* its path in the tree */
	char *draft;	      /* in `folder`; it holds the new tree, and the session replaced */
	const char *tree;     /* in `draft` */
	op_made_folders made; /* `folder` and those above it */
};

static bool is_entry(const struct dirent *entry)
{
	return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

static struct op_error *check_folder(struct op_tree_writer *writer)
{
	const char *store =
		op_pool_printf(&writer->text, "%s" OP_OPROFILE_SYSTEM_STORE, writer->folder);
	OP_AUTO_FREE char *real = realpath(writer->folder, NULL);
	OP_AUTO(closedir) DIR *listing = opendir(writer->folder);

	OP_TRY_ALLOC(store);
	if (real && !strcmp(real, "/"))
		return op_error_new(OP_EREFUSED, "an archive in / would replace the binaries");
	if (!listing || !access(store, F_OK))
		return NULL;
	for (const struct dirent *entry; (entry = readdir(listing));)
		if (is_entry(entry))
			return op_error_remedy(op_error_new(OP_EREFUSED,
							    "%s is neither empty nor an archive",
							    writer->folder),
					       "name a new folder");
	return NULL;
}

struct op_error *op_tree_writer_open(const char *folder, const char *session_name,
				     struct op_tree_writer **out)
{
	OP_AUTO(op_tree_writer_close) struct op_tree_writer *writer = calloc(1, sizeof(*writer));

	OP_TRY_ALLOC(writer);
	struct op_pool *text = &writer->text;
	OP_TRY_ALLOC(writer->folder = op_pool_string(text, folder));
	OP_TRY_ALLOC(writer->session =
			     op_pool_printf(text, OP_OPROFILE_SYSTEM_STORE "/%s", session_name));
	OP_TRY(check_folder(writer));

	const char *pattern = op_pool_printf(text, "%s/.draft-XXXXXX", folder);
	char *draft = pattern ? op_pool_copy(text, pattern, strlen(pattern)) : NULL;
	OP_TRY_ALLOC(draft);
	OP_TRY(op_folders_make_for(draft, S_IRWXU, &writer->made));
	if (!(writer->draft = mkdtemp(draft)))
		return op_error_errno("cannot write in %s", folder);
	OP_TRY_ALLOC(writer->tree = op_pool_printf(text, "%s/new", draft));
	*out = OP_TAKE(writer);
	return NULL;
}

void op_tree_writer_close(struct op_tree_writer *writer)
{
	if (!writer)
		return;
	if (writer->draft)
		op_folder_remove(writer->draft);
	op_folders_take_back(&writer->made);
	op_pool_free(&writer->text);
	free(writer);
}

/* The draft has no links, so `path` cannot lead out of it. */
static struct op_error *create(const char *path, mode_t mode, int *fd)
{
	OP_TRY(op_folders_make_for(path, S_IRWXU, NULL));
	*fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
	return *fd < 0 ? op_error_errno("cannot create %s", path) : NULL;
}

struct destination {
	int fd;
	const char *name;
};

static struct op_error *write_chunk(void *context, struct op_bytes chunk)
{
	const struct destination *to = context;

	return op_file_write(to->fd, to->name, chunk.at, chunk.size);
}

/* The mtime is part of the identity of an image that has no build id. */
static struct op_error *fill(const struct op_tree_writer *writer, int fd,
			     const struct op_member *member)
{
	struct timespec mtime = { (time_t)(member->mtime_ns / OP_SECOND),
				  (long)(member->mtime_ns % OP_SECOND) };

	OP_TRY(op_member_read(member, write_chunk, &(struct destination){ fd, writer->folder }));
	return futimens(fd, (struct timespec[]){ mtime, mtime })
		       ? op_error_errno("cannot write in %s", writer->folder)
		       : NULL;
}

/* A session may name any path. */
static bool can_stand_in_tree(const char *path)
{
	return path && *path == '/' && !strstr(path, "/../") && !strstr(path, "/./") &&
	       !strstr(path, "//") &&
	       fnmatch("@(/var|/var/lib|" OP_OPROFILE_SYSTEM_STORE "?(/*))", path, FNM_EXTMATCH);
}

/* Another version of the file may have the place already. */
static struct op_error *put_at_system_path(struct op_tree_writer *writer,
					   const struct op_member *member, bool *is_put)
{
	const char *path = op_pool_printf(&writer->text, "%s%s", writer->tree, member->system_path);
	OP_AUTO_CLOSE int fd = -1;
	struct stat source, earlier;

	OP_TRY_ALLOC(path);
	if (fstat(member->fd, &source))
		return op_error_errno("cannot examine %s", member->origin);
	op_error_free(create(path, S_IRUSR | S_IWUSR | (source.st_mode & S_IXUSR), &fd));
	*is_put = fd >= 0 || (!stat(path, &earlier) && earlier.st_size == source.st_size &&
			      op_timespec_ns(earlier.st_mtim) == op_timespec_ns(source.st_mtim));
	if (fd < 0)
		return NULL;
	return fill(writer, fd,
		    &(struct op_member){ member->origin, .fd = member->fd,
					 .size = (uint64_t)source.st_size,
					 .mtime_ns = op_timespec_ns(source.st_mtim) });
}

struct op_error *op_tree_writer_put(struct op_tree_writer *writer, const struct op_member *member)
{
	const char *path = op_pool_printf(&writer->text, "%s%s/%s", writer->tree, writer->session,
					  member->name);
	OP_AUTO_CLOSE int fd = -1;
	bool is_put = false;

	OP_TRY_ALLOC(path);
	if (can_stand_in_tree(member->system_path))
		OP_TRY(put_at_system_path(writer, member, &is_put));
	if (is_put)
		return NULL;
	OP_TRY(create(path, S_IRUSR | S_IWUSR, &fd));
	return fill(writer, fd, member);
}

/* Move `path` from the draft into the folder. A link there is replaced or refused, not followed. */
static struct op_error *publish(struct op_tree_writer *writer, const char *path)
{
	const char *from = op_pool_printf(&writer->text, "%s%s", writer->tree, path);
	const char *to = op_pool_printf(&writer->text, "%s%s", writer->folder, path);
	const char *old = op_pool_printf(&writer->text, "%s/old", writer->draft);

	OP_TRY_ALLOC(from && to && old);
	if (!strcmp(path, writer->session))
		rename(to, old);
	if (*path && !rename(from, to))
		return NULL;
	bool merges = !*path || errno == ENOTEMPTY || errno == EEXIST;
	OP_AUTO(closedir) DIR *listing = merges ? opendir(from) : NULL;
	if (!listing)
		return op_error_errno("cannot replace %s", to);
	for (const struct dirent *entry; (entry = readdir(listing));) {
		const char *inner = op_pool_printf(&writer->text, "%s/%s", path, entry->d_name);

		OP_TRY_ALLOC(inner);
		if (is_entry(entry))
			OP_TRY(publish(writer, inner));
	}
	return NULL;
}

struct op_error *op_tree_writer_finish(struct op_tree_writer *writer)
{
	return publish(writer, "");
}
