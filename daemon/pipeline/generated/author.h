/* The process that writes announcements, as /proc shows it. Its files are checked against this. */
#ifndef OP_GENERATED_AUTHOR_H
#define OP_GENERATED_AUTHOR_H

#include <sys/stat.h>

#include "libjit/convert/runtimes.h"
#include "libop/base/error.h"

struct op_author {
	bool is_known;
	int root;	    /* its root folder; ours if it has gone */
	int tmp;	    /* its /tmp, held apart since its mounts go when it exits */
	uint32_t inner_pid; /* in its own PID namespace */
	uid_t users[3];	    /* real, effective and saved */
	uint64_t start;
};

/* `start` is the time of its fork or exec, or 0 if that was before the recording. */
void op_author_look_up(struct op_author *author, uint32_t pid, uint64_t start);
void op_author_close(struct op_author *author);

/* The folder under which `*path`, as the process sees it, lies. `*path` is made relative to that.
 */
int op_author_folder(const struct op_author *author, const char **path);

/* A handle that has opened nothing yet, since the path may lead to a device or a FIFO; or -1. */
int op_author_find_file(int root, const char *path, struct statx *status);

struct op_map_path {
	char text[32];
};

/* Where a process writes its perf map, as it sees that. */
struct op_map_path op_author_map_path(uint32_t pid);

/* When the process, or its forebear, was forked from the one with the inner pid `ancestor`. */
uint64_t op_author_parting(const struct op_author *author, uint32_t pid, uint64_t ancestor);

bool op_author_owns(const struct op_author *author, uid_t owner);

/* Whether the process has `setting` from us, and none of `options` (parted by |, or NULL) of its
 * own. If it has gone, the `recorded` command's line is judged in its place. */
bool op_author_has_only(uint32_t pid, const struct op_runtime_setting *setting, const char *options,
			const char *recorded);

#endif
