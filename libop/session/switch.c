#include "libop/session/switch.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "libop/base/cleanup.h"
#include "libop/base/clock.h"

#define NAME ".switch"

static int open_folder(const char *store)
{
	return open(store, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

static int open_fifo(int folder, int access)
{
	struct stat status;

	if (fstatat(folder, NAME, &status, AT_SYMLINK_NOFOLLOW))
		return -1;
	errno = ENXIO;
	return S_ISFIFO(status.st_mode)
		       ? openat(folder, NAME, access | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC)
		       : -1;
}

/* One that is there was left by a recorder that was killed, or is another user's. */
int op_switch_open(const char *store)
{
	OP_AUTO_CLOSE int folder = open_folder(store);
	struct stat status;

	if (!fstatat(folder, NAME, &status, AT_SYMLINK_NOFOLLOW) && S_ISFIFO(status.st_mode))
		unlinkat(folder, NAME, 0);
	return mkfifoat(folder, NAME, S_IRUSR | S_IWUSR) ? -1 : open_fifo(folder, O_RDWR);
}

void op_switch_close(const char *store, int *fd)
{
	OP_AUTO_CLOSE int folder = *fd < 0 ? -1 : open_folder(store);

	if (folder >= 0)
		unlinkat(folder, NAME, 0);
	op_close(fd);
}

bool op_switch_next(int fd, struct op_switching *order)
{
	return fd >= 0 && read(fd, order, sizeof(*order)) == sizeof(*order);
}

static int open_to_send(const char *store)
{
	OP_AUTO_CLOSE int folder = open_folder(store);

	return folder < 0 ? -1 : open_fifo(folder, O_WRONLY);
}

struct op_error *op_switch_send(const char *store, bool pauses)
{
	OP_AUTO_CLOSE int fd = open_to_send(store);

	/* A script may have started the recorder only a moment ago. */
	for (int tries = 0; fd < 0 && (errno == ENOENT || errno == ENXIO) && tries < 100; tries++) {
		usleep(10000);
		fd = open_to_send(store);
	}
	struct op_switching order = { op_now(), pauses };
	if (fd < 0 && (errno == ENOENT || errno == ENXIO))
		return op_error_remedy(
			op_error_new(OP_ENOTFOUND, "nothing is being recorded in %s", store),
			"run this where 'opsis record' runs, or give its --session-dir");
	if (fd < 0 || write(fd, &order, sizeof(order)) != sizeof(order))
		return op_error_errno("cannot reach the recording in %s", store);
	return NULL;
}
