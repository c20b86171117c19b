// SPDX-License-Identifier: MIT
#include "libop/journal/file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "libop/base/clock.h"
#include "libop/journal/format.h"

/* A recorder removes the folder when it is empty, perhaps just after it was opened. */
int op_journal_file_create(struct op_journal_file *file)
{
	struct op_journal_folder folder;
	int fd = -1;

	file->token = op_now();
	(void)!getrandom(&file->token, sizeof(file->token), GRND_NONBLOCK);
	errno = ENOENT;
	for (int tries = 0; tries < 3 && fd < 0 && errno == ENOENT; tries++) {
		int parent = op_journal_folder_open(&folder, true);

		if (parent < 0)
			continue;
		op_journal_sweep(parent);
		snprintf(file->path, sizeof(file->path), "%s/" OP_JOURNAL_PREFIX "%d-%016" PRIx64,
			 folder.path, getpid(), file->token);
		fd = openat(parent, strrchr(file->path, '/') + 1,
			    O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
		close(parent);
	}
	if (fd >= 0)
		flock(fd, LOCK_SH);
	return fd;
}

/* It may have been removed, or be out of reach after a change of user or root. */
int op_journal_file_reopen(const struct op_journal_file *file)
{
	int fd = open(file->path, O_RDWR | O_NOFOLLOW | O_CLOEXEC);
	struct op_journal_header found;

	if (fd < 0 ||
	    (pread(fd, &found, sizeof(found), 0) == sizeof(found) && found.token == file->token))
		return fd;
	close(fd);
	return -1;
}

/* Without this a full disk would raise SIGBUS, and a limit on file size SIGXFSZ. */
void *op_journal_file_map(int fd, uint64_t start, uint64_t size)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_FSIZE, &limit) || start + size > limit.rlim_cur ||
	    posix_fallocate(fd, (off_t)start, (off_t)size))
		return NULL;
	void *bytes =
		mmap(NULL, (size_t)size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, (off_t)start);
	return bytes == MAP_FAILED ? NULL : bytes;
}

void *op_journal_file_raise_beacon(const struct op_journal_file *file, const char *prefix,
				   uint64_t offset)
{
	char name[sizeof(OP_JOURNAL_BEACON) + sizeof(file->path)];

	snprintf(name, sizeof(name), "%s%s", prefix, file->path);
	int fd = memfd_create(name, MFD_CLOEXEC);
	if (fd < 0)
		return NULL;
	void *page = mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, (off_t)offset);
	close(fd);
	return page == MAP_FAILED ? NULL : page;
}

void *op_memory_for_this_process(size_t size)
{
	void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	return pages != MAP_FAILED && !madvise(pages, size, MADV_WIPEONFORK) ? pages : NULL;
}
