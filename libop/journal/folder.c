// SPDX-License-Identifier: MIT
#include "libop/journal/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "libop/journal/format.h"

enum {
	SECONDS_TO_BE_OPENED = 2
};

#define PARENT "/tmp/"

/* A folder that the user chose may also be root's, or open to others. */
static int open_own(const char *path, bool is_chosen)
{
	int fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	struct stat status;

	if (fd < 0)
		return -1;
	if (!fstat(fd, &status) &&
	    (is_chosen ? status.st_uid == geteuid() || !status.st_uid
		       : status.st_uid == geteuid() && !(status.st_mode & S_IWOTH)))
		return fd;
	close(fd);
	errno = EACCES;
	return -1;
}

/* Anybody can take the usual name first, but cannot foresee a random ending to it. */
static int open_spare(struct op_journal_folder *folder, bool create)
{
	char *ending = stpcpy(strchr(folder->path, '\0'), "-");
	size_t shared = (size_t)(ending - folder->path) - strlen(PARENT);
	DIR *listing = opendir(PARENT);
	int fd = -1;

	memcpy(ending, "XXXXXX", sizeof("XXXXXX"));
	for (const struct dirent *entry; fd < 0 && listing && (entry = readdir(listing));) {
		if (strlen(entry->d_name) != shared + strlen(ending) ||
		    strncmp(entry->d_name, folder->path + strlen(PARENT), shared) != 0)
			continue;
		memcpy(ending, entry->d_name + shared, sizeof("XXXXXX"));
		fd = open_own(folder->path, false);
	}
	if (listing)
		closedir(listing);
	if (fd >= 0 || !create)
		return fd;
	memcpy(ending, "XXXXXX", sizeof("XXXXXX"));
	return mkdtemp(folder->path) ? open_own(folder->path, false) : -1;
}

int op_journal_folder_open(struct op_journal_folder *folder, bool create)
{
	const char *chosen = secure_getenv("OPSIS_JOURNAL_DIR");
	bool is_chosen = chosen && *chosen == '/' && strlen(chosen) < sizeof(folder->path);

	if (is_chosen)
		memcpy(folder->path, chosen, strlen(chosen) + 1);
	else
		snprintf(folder->path, sizeof(folder->path), PARENT OP_JOURNAL_FOLDER_PREFIX "%u",
			 geteuid());
	if (create)
		mkdir(folder->path, S_IRWXU);

	int fd = open_own(folder->path, is_chosen);
	return fd >= 0 || is_chosen || errno == ENOENT ? fd : open_spare(folder, create);
}

/* A writer's lock lasts as long as its mappings, in its forked children too. */
bool op_journal_remove_unused(int folder, const char *name)
{
	int fd = openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);

	if (fd < 0)
		return true;
	uint64_t magic = 0;
	bool unused = !flock(fd, LOCK_EX | LOCK_NB);
	if (unused && read(fd, &magic, sizeof(magic)) > 0 && magic == OP_JOURNAL_MAGIC)
		unlinkat(folder, name, 0);
	close(fd);
	return unused;
}

void op_journal_sweep(int folder)
{
	int own = openat(folder, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	DIR *listing = own < 0 ? NULL : fdopendir(own);
	time_t now = time(NULL);
	struct stat status;

	for (const struct dirent *entry; listing && (entry = readdir(listing));)
		if (!strncmp(entry->d_name, OP_JOURNAL_PREFIX, strlen(OP_JOURNAL_PREFIX)) &&
		    !fstatat(folder, entry->d_name, &status, AT_SYMLINK_NOFOLLOW) &&
		    S_ISREG(status.st_mode) && status.st_mtime + SECONDS_TO_BE_OPENED < now)
			op_journal_remove_unused(folder, entry->d_name);
	if (listing)
		closedir(listing);
	else if (own >= 0)
		close(own);
}
