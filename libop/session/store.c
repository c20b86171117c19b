#include "libop/session/store.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "libop/base/file.h"
#include "libop/base/folders.h"
#include "libop/base/guard.h"
#include "libop/session/block.h"

#define CURRENT OP_CURRENT_SESSION
#define DRAFT CURRENT OP_DRAFT_SUFFIX
#define PREVIOUS OP_PREVIOUS_SESSION

enum {
	PRIVATE = 0700
};

struct op_store {
	struct op_pool text;
	const char *path, *current;
	int fd;
	bool has_draft;
	bool is_temporary;
	op_made_folders made;
};

struct op_error *op_store_is_session(const char *path, bool *is_session)
{
	OP_AUTO_FREE char *manifest = NULL;
	struct stat status;

	if (asprintf(&manifest, "%s/%s", path, op_session_file_name(OP_FILE_MANIFEST).text) < 0)
		return op_error_nomem();
	/* It is empty if its recorder died before the first epoch. */
	bool is_there = !stat(manifest, &status);
	*is_session = is_there && status.st_size;
	if (is_there || errno != EACCES)
		return NULL;
	return op_error_remedy(op_error_errno("cannot read the session in %s", path),
			       "a session is private to the user who recorded it: "
			       "read it as that user, or change its owner");
}

static bool is_fixed_file(const char *name)
{
	for (uint32_t file = 0; file < OP_FIXED_FILES; file++)
		if (!strcmp(name, op_session_file_name(file).text))
			return true;
	return false;
}

static bool is_numbered(const char *name, const char *suffix)
{
	const char *rest = name + strspn(name, "0123456789");

	if (rest == name || strncmp(rest, suffix, strlen(suffix)) != 0)
		return false;
	rest += strlen(suffix);
	return !*rest || !strcmp(rest, OP_DRAFT_SUFFIX);
}

static bool is_inner_folder(const char *name)
{
	return !strcmp(name, OP_IMAGES_FOLDER) || !strcmp(name, OP_JIT_FOLDER);
}

static bool has_our_bytes(int folder, const char *name)
{
	OP_AUTO_CLOSE int fd = openat(folder, name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);

	return op_block_file_is_ours(fd);
}

static bool is_session_file(int folder, const char *folder_name, const char *name, bool by_bytes)
{
	if (is_inner_folder(folder_name) && is_numbered(name, OP_ELF_SUFFIX))
		return true;
	return (is_inner_folder(folder_name) ? is_numbered(name, "") : is_fixed_file(name)) &&
	       (!by_bytes || has_our_bytes(folder, name));
}

static struct op_error *foreign(const char *path, const char *name)
{
	return op_error_remedy(op_error_new(OP_EREFUSED,
					    "%s/%s is in the way, and is not part of a session",
					    path, name),
			       "move it, or choose another folder with --session-dir");
}

enum sweep {
	CHECK,
	REMOVE,
	PRUNE, /* as REMOVE, but what is not ours stays */
};

/* Check that the folder `name` holds a session's files alone, or remove it and them. */
static struct op_error *sweep(int parent, const char *parent_path, const char *name,
			      enum sweep action)
{
	OP_AUTO_CLEAR(op_pool_free) struct op_pool text = { 0 };
	const char *path = op_pool_printf(&text, "%s/%s", parent_path, name);

	OP_TRY_ALLOC(path);
	int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if (fd < 0 && errno == ENOENT)
		return NULL;
	if (fd < 0 && (errno == ENOTDIR || errno == ELOOP))
		return foreign(parent_path, name);
	OP_AUTO(closedir) DIR *listing = fd < 0 ? NULL : fdopendir(fd);
	if (!listing || faccessat(parent, name, W_OK, AT_EACCESS))
		return op_error_remedy(op_error_errno("cannot replace %s", path),
				       "remove it, or choose another folder with --session-dir");

	for (const struct dirent *entry; (entry = readdir(listing));) {
		const char *file = entry->d_name;

		if (!strcmp(file, ".") || !strcmp(file, ".."))
			continue;
		if (!is_inner_folder(name) && is_inner_folder(file))
			OP_TRY(sweep(fd, path, file, action));
		else if (!is_session_file(fd, name, file, action == CHECK))
			OP_TRY(action == PRUNE ? NULL : foreign(path, file));
		else if (action != CHECK && unlinkat(fd, file, 0) && errno != ENOENT)
			return op_error_errno("cannot remove %s/%s", path, file);
	}
	if (action != CHECK && unlinkat(parent, name, AT_REMOVEDIR) && action == REMOVE)
		return op_error_errno("cannot remove %s", path);
	return NULL;
}

struct op_error *op_store_open(const char *folder, struct op_store **out)
{
	OP_AUTO(op_store_close) struct op_store *store = calloc(1, sizeof(*store));

	OP_TRY_ALLOC(store);
	store->fd = -1;
	OP_TRY_ALLOC(store->path = op_pool_string(&store->text, folder));
	OP_TRY_ALLOC(store->current = op_pool_printf(&store->text, "%s/" CURRENT, folder));
	OP_TRY(op_guard_check_writing(AT_FDCWD, folder));
	struct op_error *error = op_folders_make_for(store->current, PRIVATE, &store->made);
	if (error)
		return op_error_remedy(error, "choose another folder with --session-dir");

	store->fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (store->fd < 0 || faccessat(store->fd, ".", W_OK, AT_EACCESS))
		return op_error_remedy(op_error_errno("cannot write in %s", folder),
				       "choose another folder with --session-dir");
	if (flock(store->fd, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK) {
		op_folders_keep(&store->made);
		return op_error_remedy(
			op_error_new(OP_EREFUSED, "another opsis is recording in %s", folder),
			"wait for it, or choose another folder with --session-dir");
	}
	if (has_our_bytes(store->fd, op_session_file_name(OP_FILE_MANIFEST).text))
		return op_error_remedy(op_error_new(OP_EREFUSED,
						    "%s is a session, not a folder of sessions",
						    folder),
				       "give --session-dir the folder above it");
	OP_TRY(sweep(store->fd, folder, CURRENT, CHECK));
	OP_TRY(sweep(store->fd, folder, PREVIOUS, CHECK));
	*out = OP_TAKE(store);
	return NULL;
}

struct op_error *op_store_open_draft(const char *folder, struct op_store **out)
{
	OP_AUTO(op_store_close) struct op_store *store = NULL;

	OP_TRY(op_store_open(folder, &store));
	OP_TRY(sweep(store->fd, folder, DRAFT, CHECK));
	OP_TRY_ALLOC(store->current = op_pool_printf(&store->text, "%s/" DRAFT, folder));
	store->has_draft = true;
	*out = OP_TAKE(store);
	return NULL;
}

struct op_error *op_store_open_temporary(struct op_store **out)
{
	OP_AUTO(op_store_close) struct op_store *store = NULL;
	char folder[PATH_MAX];

	snprintf(folder, sizeof(folder), "%s/opsis-XXXXXX", getenv("TMPDIR") ?: P_tmpdir);
	if (!mkdtemp(folder))
		return op_error_remedy(op_error_errno("cannot create %s", folder),
				       "set TMPDIR to a folder that may be written in");
	struct op_error *error = op_store_open_draft(folder, &store);
	if (error) {
		rmdir(folder);
		return error;
	}
	store->is_temporary = true;
	*out = OP_TAKE(store);
	return NULL;
}

void op_store_close(struct op_store *store)
{
	if (!store)
		return;
	if (store->has_draft)
		op_error_free(sweep(store->fd, store->path, DRAFT, REMOVE));
	if (store->is_temporary)
		rmdir(store->path);
	op_folders_take_back(&store->made);
	op_close(&store->fd);
	op_pool_free(&store->text);
	free(store);
}

const char *op_store_path(const struct op_store *store)
{
	return store->path;
}

int op_store_fd(const struct op_store *store)
{
	return store->fd;
}

struct op_error *op_store_remove(struct op_store *store, const char *name)
{
	return sweep(store->fd, store->path, name, PRUNE);
}

const char *op_store_current(const struct op_store *store)
{
	return store->current;
}

bool op_store_has_current(const struct op_store *store)
{
	OP_AUTO_CLOSE int current = openat(store->fd, CURRENT, O_PATH | O_CLOEXEC);
	struct stat status;

	return !fstatat(current, op_session_file_name(OP_FILE_MANIFEST).text, &status, 0) &&
	       status.st_size;
}

static struct op_error *make_way(struct op_store *store)
{
	/* A recording that died before its first epoch must not push a real one out. */
	if (!op_store_has_current(store))
		return sweep(store->fd, store->path, CURRENT, REMOVE);
	OP_TRY(sweep(store->fd, store->path, PREVIOUS, REMOVE));
	if (renameat(store->fd, CURRENT, store->fd, PREVIOUS))
		return op_error_errno("cannot move %s/" CURRENT " to " PREVIOUS, store->path);
	return NULL;
}

struct op_error *op_store_rotate(struct op_store *store)
{
	bool is_draft = store->has_draft;

	OP_TRY(is_draft ? sweep(store->fd, store->path, DRAFT, REMOVE) : make_way(store));
	if (mkdirat(store->fd, is_draft ? DRAFT : CURRENT, PRIVATE) ||
	    mkdirat(store->fd, is_draft ? DRAFT "/" OP_IMAGES_FOLDER : CURRENT "/" OP_IMAGES_FOLDER,
		    PRIVATE))
		return op_error_errno("cannot create %s", store->current);
	return NULL;
}

struct op_error *op_store_publish(struct op_store *store)
{
	OP_TRY(make_way(store));
	if (renameat(store->fd, DRAFT, store->fd, CURRENT))
		return op_error_errno("cannot move %s to " CURRENT, store->current);
	return NULL;
}
