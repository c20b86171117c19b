#include "daemon/live/cgroup.h"

#include <fcntl.h>
#include <limits.h>
#include <mntent.h>

#include "libop/base/file.h"
#include "libop/base/folders.h"

#define PROCESS_LIST "cgroup.procs"

OP_DEFINE_AUTO(FILE *, endmntent);

static int open_if_cgroup(int parent, const char *path)
{
	OP_AUTO_CLOSE int fd = openat(parent, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	return fd < 0 || faccessat(fd, PROCESS_LIST, F_OK, 0) ? -1 : OP_TAKE_FD(fd);
}

/* perf uses version 2, unless its controller is bound to a hierarchy of version 1. */
static void find_hierarchy(char root[PATH_MAX])
{
	OP_AUTO(endmntent) FILE *mounts = setmntent("/proc/self/mounts", "re");

	for (const struct mntent *mount; mounts && (mount = getmntent(mounts));)
		if ((!strcmp(mount->mnt_type, "cgroup") && hasmntopt(mount, "perf_event")) ||
		    (!strcmp(mount->mnt_type, "cgroup2") && !*root))
			snprintf(root, PATH_MAX, "%s", mount->mnt_dir);
}

struct op_error *op_cgroup_open(const char *name, int *fd)
{
	char root[PATH_MAX] = "", path[2 * PATH_MAX];

	find_hierarchy(root);
	snprintf(path, sizeof(path), "%s/%s", root, name);
	*fd = open_if_cgroup(AT_FDCWD, name);
	if (*fd < 0)
		*fd = open_if_cgroup(AT_FDCWD, path);
	if (*fd >= 0)
		return NULL;
	return op_error_remedy(op_error_new(OP_ENOTFOUND, "there is no cgroup '%s'", name),
			       "name a folder under %s; /proc/PID/cgroup shows a process's",
			       *root ? root : "a mounted cgroup2 file system");
}

struct op_error *op_cgroup_processes(int fd, op_id_vec *pids)
{
	OP_AUTO(closedir) DIR *listing = op_folder_list(fd, ".");
	OP_AUTO_FREE char *list = NULL;
	uint64_t pid;

	op_error_free(op_file_read_text(&list, "/proc/self/fd/%d/" PROCESS_LIST, fd));
	for (char *rest = list; rest;)
		if (op_parse_number(strsep(&rest, "\n"), &pid))
			OP_TRY(op_vec_push(pids, (uint32_t)pid));

	for (const struct dirent *entry; listing && (entry = readdir(listing));) {
		if (entry->d_type != DT_DIR || !strcmp(entry->d_name, ".") ||
		    !strcmp(entry->d_name, ".."))
			continue;
		OP_AUTO_CLOSE int child = open_if_cgroup(fd, entry->d_name);
		if (child >= 0)
			OP_TRY(op_cgroup_processes(child, pids));
	}
	return NULL;
}
