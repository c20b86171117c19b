#include "daemon/pipeline/generated/author.h"

#include <fcntl.h>
#include <string.h>
#include <sys/param.h>

#include "libop/base/clock.h"
#include "libop/base/file.h"

static void read_status(struct op_author *author, uint32_t pid)
{
	OP_AUTO_FREE char *text = NULL;

	if (!op_succeeded(op_file_read_text(&text, "/proc/%u/status", pid)))
		return;
	char *users = strstr(text, "\nUid:"), *pids = strstr(text, "\nNSpid:");
	if (users)
		users += strlen("\nUid:");
	for (size_t i = 0; users && i < OP_COUNT_OF(author->users); i++)
		author->users[i] = (uid_t)strtoul(users, &users, 10);
	for (char *at = pids ? pids + strlen("\nNSpid:") : NULL; at && *at == '\t';)
		author->inner_pid = (uint32_t)strtoul(at, &at, 10);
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
	*author = (struct op_author){
		true, open(root, O_PATH | O_CLOEXEC),	  -1,
		pid,  { getuid(), geteuid(), geteuid() }, start ?: start_of(pid)
	};
	if (author->root < 0)
		author->root = open("/", O_PATH | O_CLOEXEC);
	author->tmp = openat(author->root, "tmp", O_PATH | O_DIRECTORY | O_CLOEXEC);
	read_status(author, pid);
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

	*path += is_in_tmp ? strlen("/tmp") : 0;
	*path += strspn(*path, "/");
	return is_in_tmp ? author->tmp : author->root;
}

bool op_author_owns(const struct op_author *author, uid_t owner)
{
	return owner == author->users[0] || owner == author->users[1] || owner == author->users[2];
}

bool op_author_has_only(uint32_t pid, const struct op_runtime_setting *setting, const char *options)
{
	OP_AUTO_FREE char *list = options ? strdup(options) : NULL;
	OP_AUTO_FREE char *environment = op_file_read_words("/proc/%u/environ", pid);
	OP_AUTO_FREE char *command = op_file_read_words("/proc/%u/cmdline", pid);

	/* It has gone already. Nearly all inherit what we set. */
	if (!environment || !*environment || !command)
		return true;
	char *ours = strstr(environment, setting->variable);
	if (!ours || !(ours = strstr(ours, setting->value)))
		return false;
	memset(ours, ' ', strlen(setting->value));
	for (char *rest = list, *option; (option = strsep(&rest, "|"));)
		if (strstr(command, option) || strstr(environment, option))
			return false;
	return true;
}
