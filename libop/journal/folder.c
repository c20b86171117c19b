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

int op_journal_folder_open(struct op_journal_folder *folder, bool create)
{
	const char *chosen = secure_getenv("OPSIS_JOURNAL_DIR");
	struct stat status;

	if (!chosen || *chosen != '/' || strlen(chosen) >= sizeof(folder->path))
		snprintf(folder->path, sizeof(folder->path), "/tmp/" OP_JOURNAL_FOLDER_PREFIX "%u",
			 geteuid());
	else
		memcpy(folder->path, chosen, strlen(chosen) + 1);
	if (create)
		mkdir(folder->path, S_IRWXU);

	int fd = open(folder->path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if (fd < 0 || (!fstat(fd, &status) && (status.st_uid == geteuid() || !status.st_uid)))
		return fd;
	close(fd);
	errno = EACCES;
	return -1;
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
