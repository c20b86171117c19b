#include "daemon/pipeline/generated/author.h"

#include <fcntl.h>
#include <string.h>
#include <sys/param.h>

#include "libop/base/clock.h"
#include "libop/base/file.h"
#include "libop/base/guard.h"
#include "libop/base/task_status.h"

static uint32_t parent_of(uint32_t pid)
{
	return (uint32_t)op_task_status_number(pid, "PPid", 10);
}

static uint32_t inner_pid_of(uint32_t pid)
{
	enum {
		NAMESPACE_LEVELS = 33
	};
	uint64_t pids[NAMESPACE_LEVELS];
	size_t count = op_task_status_numbers(pid, "NSpid", 10, pids, OP_COUNT_OF(pids));

	return count ? (uint32_t)pids[count - 1] : pid;
}

static void read_users(struct op_author *author, uint32_t pid)
{
	uint64_t users[OP_COUNT_OF(author->users)];
	size_t count = op_task_status_numbers(pid, "Uid", 10, users, OP_COUNT_OF(users));

	for (size_t i = 0; i < count; i++)
		author->users[i] = (uid_t)users[i];
}

/* It is counted in ticks since the boot, sleep included. 0 if it is not known. */
static uint64_t start_of(uint32_t pid)
{
	enum {
		FIELDS_BEFORE = 20
	};
	OP_AUTO_FREE char *text = NULL;

	op_error_free(op_file_read_text(&text, "/proc/%u/stat", pid));
	const char *at = text ? strrchr(text, ')') : NULL;
	for (int i = 0; at && i < FIELDS_BEFORE; i++)
		at = strchr(at + 1, ' ');
	if (!at)
		return 0;
	uint64_t start = strtoull(at, NULL, 10) * (OP_SECOND / (uint64_t)sysconf(_SC_CLK_TCK));
	uint64_t now = op_now(), slept = op_clock_read(CLOCK_BOOTTIME) - now;
	return start - MIN(start, slept);
}

void op_author_look_up(struct op_author *author, uint32_t pid, uint64_t start)
{
	char root[32];

	if (author->is_known)
		return;
	snprintf(root, sizeof(root), "/proc/%u/root", pid);
	*author = (struct op_author){ true,
				      open(root, O_PATH | O_CLOEXEC),
				      -1,
				      inner_pid_of(pid),
				      { getuid(), geteuid(), geteuid() },
				      start ?: start_of(pid) };
	if (author->root < 0)
		author->root = open("/", O_PATH | O_CLOEXEC);
	author->tmp = op_guard_find_under(author->root, "tmp", 0);
	read_users(author, pid);
}

void op_author_close(struct op_author *author)
{
	if (!OP_EXCHANGE(author->is_known, false))
		return;
	op_close(&author->root);
	op_close(&author->tmp);
}

int op_author_folder(const struct op_author *author, const char **path)
{
	bool is_in_tmp = !strncmp(*path, "/tmp/", strlen("/tmp/"));
	OP_AUTO_CLOSE int file =
		is_in_tmp ? op_guard_find_under(author->tmp, *path + strlen("/tmp"), O_NOFOLLOW)
			  : -1;

	/* A link may lead out of /tmp. */
	is_in_tmp = file >= 0;
	*path += is_in_tmp ? strlen("/tmp") : 0;
	*path += strspn(*path, "/");
	return is_in_tmp ? author->tmp : author->root;
}

uint64_t op_author_parting(const struct op_author *author, uint32_t pid, uint64_t ancestor)
{
	for (uint32_t child = pid, parent; (parent = parent_of(child)); child = parent)
		if (inner_pid_of(parent) == ancestor)
			return child == pid ? author->start : start_of(child);
	/* The ancestor has gone, as a daemon's does just after the fork. */
	return author->start;
}

bool op_author_owns(const struct op_author *author, uid_t owner)
{
	return owner == author->users[0] || owner == author->users[1] || owner == author->users[2];
}

bool op_author_has_only(uint32_t pid, const struct op_runtime_setting *setting, const char *options,
			const char *recorded)
{
	OP_AUTO_FREE char *environment = op_file_read_words("/proc/%u/environ", pid);
	OP_AUTO_FREE char *command = op_file_read_words("/proc/%u/cmdline", pid);

	if (!environment || !*environment || !command)
		return !op_has_option(recorded, options) &&
		       !op_has_option(getenv(setting->variable) ?: "", options);
	char *ours = strstr(environment, setting->variable);
	if (!ours || !(ours = strstr(ours, setting->value)))
		return false;
	memset(ours, ' ', strlen(setting->value));
	return !op_has_option(command, options) && !op_has_option(environment, options);
}

int op_author_find_file(int root, const char *path, struct statx *status)
{
	OP_AUTO_CLOSE int handle = op_guard_find_under(root, path, O_NOFOLLOW);

	if (handle < 0 || statx(handle, "", AT_EMPTY_PATH, STATX_BASIC_STATS | STATX_BTIME, status))
		return -1;
	if (!(status->stx_mask & STATX_BTIME))
		status->stx_btime = status->stx_mtime;
	return OP_TAKE_FD(handle);
}

struct op_map_path op_author_map_path(uint32_t pid)
{
	struct op_map_path path;

	snprintf(path.text, sizeof(path.text), "/tmp/perf-%u.map", pid);
	return path;
}
