/*
 * Opening paths that a recorded program controls. Such a path must not lead out of the program's
 * root, and must not make root open what the program's user could not.
 */
#ifndef OP_BASE_GUARD_H
#define OP_BASE_GUARD_H

#include <fcntl.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>

#include "libop/base/error.h"

/* Who chose a path. */
struct op_chooser {
	uid_t user;
	gid_t group;
};

#define OP_OWN_CHOICE ((struct op_chooser){ 0, 0 })
/* For a user who is not known. The file must be open to all, though its folders need not be. */
#define OP_UNKNOWN_CHOOSER ((struct op_chooser){ (uid_t)-1, (gid_t)-1 })

/*
 * An O_PATH handle for `path`, found as if the folder `root` were "/". With O_NOFOLLOW in `flags`,
 * a link at its end is not followed. -1 on failure, with errno set.
 */
int op_guard_find_under(int root, const char *path, int flags);

/*
 * Open a regular file for reading, at a `path` that is absolute or under `folder`. Files that the
 * kernel makes up, as in /proc, are refused. Root gets only what is open to `chooser`, and past
 * another user's link only what is open to that user.
 */
OP_MUST_CHECK struct op_error *op_guard_open(int folder, const char *path,
					     struct op_chooser chooser, int *fd);

/* The same for a path in the file tree of another process, whose root folder is `root`. */
OP_MUST_CHECK struct op_error *op_guard_open_under(int root, const char *path, int *fd);

/* Refuse root a `path` on which another user's link leads to where that user may not write. */
OP_MUST_CHECK struct op_error *op_guard_check_writing(int folder, const char *path);

/* Who chose the contents of `path`: the owner of a link on the way, or else of the file. */
struct op_chooser op_guard_author_of(const char *path);

/* Whether the file system of `fd` has one of these types, as statfs() gives them. */
bool op_guard_is_on(int fd, const uint32_t *types, size_t count);

#endif
