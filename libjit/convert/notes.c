/*
 * A note is a symbolic link, since that is made whole or not at all. Its name is
 * "caused-NAMESPACE-RECORDER-WRITER-KIND", with the PID namespace of the two pids, and its text is
 * "DEVICE INODE USER USER USER FOLDER/PATTERN", with the numbers of that folder and of the writer.
 */
#include "libjit/convert/notes.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>

#include "libop/base/clock.h"
#include "libop/base/file.h"
#include "libop/base/folders.h"
#include "libop/journal/folder.h"

/* A runtime makes its files as it starts. Those from another time are of another with its pid. */
#define START_UP_TIME (60 * OP_SECOND)

struct name {
	char text[80];
};

static struct name name_prefix(void)
{
	struct stat namespace = { 0 };
	struct name name;

	stat("/proc/self/ns/pid", &namespace);
	snprintf(name.text, sizeof(name.text), "caused-%ju-", (uintmax_t) namespace.st_ino);
	return name;
}

static struct name name_of(uint32_t pid, enum op_note_kind kind)
{
	struct name name = name_prefix();
	size_t length = strlen(name.text);

	snprintf(name.text + length, sizeof(name.text) - length, "%d-%u-%u", getpid(), pid, kind);
	return name;
}

void op_notes_add(uint32_t pid, const uid_t users[OP_NOTE_USERS], enum op_note_kind kind,
		  int folder, const char *pattern)
{
	OP_AUTO_FREE char *text = NULL;
	struct op_journal_folder place;
	char link[32], path[PATH_MAX];
	struct stat status;

	snprintf(link, sizeof(link), "/proc/self/fd/%d", folder);
	if (fstat(folder, &status) || !realpath(link, path) ||
	    asprintf(&text, "%ju %ju %u %u %u %s/%s", (uintmax_t)status.st_dev,
		     (uintmax_t)status.st_ino, users[0], users[1], users[2], path, pattern) < 0)
		return;
	OP_AUTO_CLOSE int journals = op_journal_folder_open(&place, true);
	(void)!symlinkat(text, journals, name_of(pid, kind).text);
}

void op_notes_drop(uint32_t pid)
{
	struct op_journal_folder place;
	OP_AUTO_CLOSE int journals = op_journal_folder_open(&place, false);

	for (enum op_note_kind kind = 0; kind < OP_NOTE_KINDS; kind++)
		unlinkat(journals, name_of(pid, kind).text, 0);
}

static bool was_made_by(const uid_t users[OP_NOTE_USERS], int folder, const char *name,
			uint64_t time)
{
	struct statx status;
	bool is_theirs = false;

	if (statx(folder, name, AT_SYMLINK_NOFOLLOW, STATX_TYPE | STATX_UID | STATX_BTIME, &status))
		return false;
	for (size_t i = 0; i < OP_NOTE_USERS; i++)
		is_theirs |= status.stx_uid == users[i];
	if (!is_theirs || !S_ISREG(status.stx_mode))
		return false;
	uint64_t made = (uint64_t)status.stx_btime.tv_sec * OP_SECOND;
	return !(status.stx_mask & STATX_BTIME) ||
	       (made < time + START_UP_TIME && time < made + START_UP_TIME);
}

/* The folder's numbers are checked, since its path may lead elsewhere by now. */
static void remove_files(int journals, const char *name, uint64_t noted_at)
{
	char text[PATH_MAX] = "", *rest;
	uid_t users[OP_NOTE_USERS];
	struct stat status;

	if (readlinkat(journals, name, text, sizeof(text) - 1) < 0)
		return;
	uintmax_t device = strtoumax(text, &rest, 10), inode = strtoumax(rest, &rest, 10);
	for (size_t i = 0; i < OP_NOTE_USERS; i++) {
		const char *number = rest;

		users[i] = (uid_t)strtoul(number, &rest, 10);
		if (rest == number)
			return;
	}
	char *slash = strrchr(rest, '/');
	if (!slash || *rest != ' ')
		return;
	*slash = '\0';
	OP_AUTO(closedir) DIR *listing = op_folder_list(AT_FDCWD, rest + 1);
	if (!listing || fstat(dirfd(listing), &status) || status.st_dev != device ||
	    status.st_ino != inode)
		return;
	for (const struct dirent *entry; (entry = readdir(listing));) {
		if (!fnmatch(slash + 1, entry->d_name, 0) &&
		    was_made_by(users, dirfd(listing), entry->d_name, noted_at))
			unlinkat(dirfd(listing), entry->d_name, 0);
	}
}

static bool has_ended(pid_t pid)
{
	return pid > 0 && kill(pid, 0) && errno == ESRCH;
}

static void follow(int journals, const char *name, const char *pids)
{
	struct stat status;
	char *rest;
	pid_t recorder = (pid_t)strtol(pids, &rest, 10);
	pid_t writer = *rest == '-' ? (pid_t)strtol(rest + 1, NULL, 10) : 0;

	if (fstatat(journals, name, &status, AT_SYMLINK_NOFOLLOW) || status.st_uid != geteuid())
		return;
	if (has_ended(recorder) && has_ended(writer))
		remove_files(journals, name, op_timespec_ns(status.st_mtim));
	else if (recorder != getpid())
		return;
	unlinkat(journals, name, 0);
}

void op_notes_sweep(int journals)
{
	OP_AUTO(closedir) DIR *listing = op_folder_list(journals, ".");
	struct name prefix = name_prefix();
	size_t length = strlen(prefix.text);

	for (const struct dirent *entry; listing && (entry = readdir(listing));) {
		if (!strncmp(entry->d_name, prefix.text, length))
			follow(journals, entry->d_name, entry->d_name + length);
	}
}
