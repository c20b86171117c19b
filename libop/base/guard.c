#include "libop/base/guard.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/vfs.h>

#include "libop/base/file.h"

enum {
	LINKS_MAX = 40,
	FOR_GROUP = 3, /* shifts from the mode bits for others */
	FOR_USER = 6,
};

/* A path is followed one name at a time, so what has been checked cannot be swapped afterwards. */
struct walk {
	int root; /* or -1 for our own */
	bool follows_last;
	struct op_chooser chooser; /* of the rest of the path */
	int at;
	struct stat status; /* of `at` */
	bool is_refused;
	unsigned links;
	char *rest, text[PATH_MAX];
};

static void walk_free(struct walk *walk)
{
	op_close(&walk->at);
}

static bool is_unknown(struct op_chooser chooser)
{
	return chooser.user == OP_UNKNOWN_CHOOSER.user;
}

/* Only one group of the user is known, so this errs towards refusing. */
static bool may(struct walk *walk, mode_t bit_for_others)
{
	struct op_chooser chooser = walk->chooser;
	const struct stat *status = &walk->status;
	int shift = status->st_gid == chooser.group ? FOR_GROUP : 0;

	if (status->st_uid == chooser.user)
		shift = FOR_USER;
	walk->is_refused =
		!geteuid() && chooser.user && !(status->st_mode >> shift & bit_for_others);
	if (walk->is_refused)
		errno = EACCES;
	return !walk->is_refused;
}

/* Takes `handle`. */
static bool move_to(struct walk *walk, int handle)
{
	if (handle < 0)
		return false;
	op_close(&walk->at);
	walk->at = handle;
	return !fstat(handle, &walk->status);
}

static bool move_to_root(struct walk *walk)
{
	return move_to(walk, walk->root < 0 ? open("/", O_PATH | O_CLOEXEC)
					    : fcntl(walk->root, F_DUPFD_CLOEXEC, 0));
}

static bool is_at_root(const struct walk *walk)
{
	struct stat root;

	return walk->root >= 0 && !fstat(walk->root, &root) && root.st_ino == walk->status.st_ino &&
	       root.st_dev == walk->status.st_dev;
}

bool op_guard_is_on(int fd, const uint32_t *types, size_t count)
{
	struct statfs system = { 0 };

	fstatfs(fd, &system);
	for (size_t i = 0; i < count; i++)
		if ((uint32_t)system.f_type == types[i])
			return true;
	return false;
}

/* Reading one of these may block, never end, or take something from its other readers. */
static bool is_made_up(int handle)
{
	static const uint32_t types[] = { PROC_SUPER_MAGIC, SYSFS_MAGIC, DEBUGFS_MAGIC,
					  TRACEFS_MAGIC };

	return op_guard_is_on(handle, types, OP_COUNT_OF(types));
}

static void note_link_owner(struct walk *walk, const struct stat *link)
{
	struct op_chooser *chooser = &walk->chooser;

	if (!link->st_uid || link->st_uid == chooser->user)
		return;
	if (!chooser->user || is_unknown(*chooser))
		*chooser = (struct op_chooser){ link->st_uid, link->st_gid };
	else /* Two users had a say, so neither's rights count. */
		*chooser = (struct op_chooser){ OP_UNKNOWN_CHOOSER.user - 1,
						OP_UNKNOWN_CHOOSER.group };
}

/* Put the link's text before the rest of the path. */
static bool follow(struct walk *walk, int link)
{
	char target[PATH_MAX];
	ssize_t length = readlinkat(link, "", target, sizeof(target));
	size_t rest = strlen(walk->rest) + 1;

	if (length <= 0)
		return false;
	if (++walk->links > LINKS_MAX || (size_t)length + 1 + rest > sizeof(walk->text)) {
		errno = ELOOP;
		return false;
	}
	memmove(walk->text + length + 1, walk->rest, rest);
	*(char *)mempcpy(walk->text, target, (size_t)length) = '/';
	walk->rest = walk->text;
	return *target != '/' || move_to_root(walk);
}

static bool step(struct walk *walk, const char *name)
{
	struct stat status;

	if (!strcmp(name, "..") && is_at_root(walk))
		return true;
	if (S_ISDIR(walk->status.st_mode) && !is_unknown(walk->chooser) && !may(walk, S_IXOTH))
		return false;
	OP_AUTO_CLOSE int next = openat(walk->at, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	if (next < 0 || fstat(next, &status))
		return false;
	if (!S_ISLNK(status.st_mode) || (!*walk->rest && !walk->follows_last))
		return move_to(walk, OP_TAKE_FD(next));
	/* Only the kernel can follow /proc/PID/root and its like. */
	if (walk->root < 0 && is_made_up(next))
		return move_to(walk, openat(walk->at, name, O_PATH | O_CLOEXEC));
	note_link_owner(walk, &status);
	return follow(walk, next);
}

/* False with errno set. */
static bool walk_along(struct walk *walk, int folder, const char *path)
{
	walk->at = -1;
	walk->rest = walk->text;
	errno = ENAMETOOLONG;
	if (!memccpy(walk->text, path, '\0', sizeof(walk->text)))
		return false;
	bool goes_on = *path == '/' ? move_to_root(walk)
				    : move_to(walk, openat(folder, ".", O_PATH | O_CLOEXEC));

	while (goes_on && *(walk->rest += strspn(walk->rest, "/"))) {
		char *name = walk->rest, *end = strchrnul(name, '/');

		walk->rest = end + strspn(end, "/");
		*end = '\0';
		goes_on = step(walk, name);
	}
	return goes_on;
}

int op_guard_find_under(int root, const char *path, int flags)
{
	OP_AUTO_CLEAR(walk_free) struct walk walk = { root, !(flags & O_NOFOLLOW), .at = -1 };

	errno = EBADF;
	return root >= 0 && walk_along(&walk, root, path) ? OP_TAKE_FD(walk.at) : -1;
}

static struct op_error *refusal(const char *path)
{
	return op_error_new(OP_EREFUSED,
			    "root does not open %s: it is closed to other users, and one may have "
			    "chosen the path",
			    path);
}

static struct op_error *open_along(struct walk *walk, int folder, const char *path, int *fd)
{
	if (!walk_along(walk, folder, path) || !may(walk, S_IROTH))
		return walk->is_refused ? refusal(path) : op_error_errno("cannot open %s", path);
	if (!S_ISREG(walk->status.st_mode) || is_made_up(walk->at))
		return op_error_new(OP_EREFUSED, "%s is not a regular file", path);
	*fd = op_file_reopen(walk->at, O_RDONLY);
	return *fd < 0 ? op_error_errno("cannot open %s", path) : NULL;
}

struct op_error *op_guard_open(int folder, const char *path, struct op_chooser chooser, int *fd)
{
	OP_AUTO_CLEAR(walk_free) struct walk walk = { -1, true, chooser };

	return open_along(&walk, folder, path, fd);
}

struct op_error *op_guard_open_under(int root, const char *path, int *fd)
{
	OP_AUTO_CLEAR(walk_free) struct walk walk = { root, true, .at = -1 };

	return root < 0 ? op_error_new(OP_ENOTFOUND, "the root of %s is out of reach", path)
			: open_along(&walk, root, path, fd);
}

/* A walk that fails ends in the folder where the rest would be made. */
struct op_error *op_guard_check_writing(int folder, const char *path)
{
	OP_AUTO_CLEAR(walk_free) struct walk walk = { -1, true };

	walk_along(&walk, folder, path);
	return !walk.is_refused && may(&walk, S_IWOTH) ? NULL : refusal(path);
}

struct op_chooser op_guard_author_of(const char *path)
{
	OP_AUTO_CLEAR(walk_free) struct walk walk = { -1, true };
	bool is_there = walk_along(&walk, AT_FDCWD, path);

	if (walk.chooser.user)
		return walk.chooser;
	return is_there ? (struct op_chooser){ walk.status.st_uid, walk.status.st_gid }
			: OP_UNKNOWN_CHOOSER;
}
