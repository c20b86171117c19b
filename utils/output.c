#include "utils/output.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/openat2.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio_ext.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "libop/base/file.h"
#include "utils/progress.h"

/* The newest draft, for the signal handler, which has no other way to it. */
static const char *volatile unfinished;

static volatile sig_atomic_t pipe_was_closed;

static void on_closed_pipe(int number)
{
	(void)number;
	pipe_was_closed = true;
}

void op_closed_pipe_defer(void)
{
	signal(SIGPIPE, on_closed_pipe);
}

void op_closed_pipe_heed(void)
{
	if (!pipe_was_closed)
		return;
	signal(SIGPIPE, SIG_DFL);
	raise(SIGPIPE);
}

static void on_signal(int number)
{
	/* The write then fails, and is reported. */
	if (number == SIGXFSZ)
		return;
	if (unfinished)
		unlink(unfinished);
	signal(number, SIG_DFL);
	raise(number);
}

static void remove_on_signals(const char *draft)
{
	static const int numbers[] = { SIGINT, SIGTERM, SIGHUP, SIGXFSZ };
	struct sigaction action;

	unfinished = draft;
	op_closed_pipe_defer();
	for (size_t i = 0; i < OP_COUNT_OF(numbers); i++)
		if (!sigaction(numbers[i], NULL, &action) && action.sa_handler == SIG_DFL)
			signal(numbers[i], on_signal);
}

static void forget_draft(struct op_output *output)
{
	if (unfinished == output->draft)
		unfinished = NULL;
	free(OP_TAKE(output->draft));
	free(OP_TAKE(output->target));
}

/* It has the owner and mode of the file that it will replace, if there is an `old` one. */
static FILE *open_draft(struct op_output *output, const struct stat *old)
{
	const char *name = op_path_base(output->target);
	int length =
		(int)(name - output->target) + (int)strnlen(name, NAME_MAX - strlen(".XXXXXX"));
	OP_AUTO_FREE char *draft = NULL;
	mode_t mask = umask(0);

	umask(mask);
	if (asprintf(&draft, "%.*s.XXXXXX", length, output->target) < 0)
		return NULL;
	OP_AUTO_CLOSE int fd = mkostemp(draft, O_CLOEXEC);
	if (fd < 0)
		return NULL;
	output->draft = OP_TAKE(draft);
	remove_on_signals(output->draft);
	/* Only root may give a file away. */
	if (old && fchown(fd, old->st_uid, old->st_gid) && errno != EPERM && errno != EINVAL)
		return NULL;
	fchmod(fd, old ? old->st_mode & ACCESSPERMS : DEFFILEMODE & ~mask);
	return fdopen(OP_EXCHANGE(fd, -1), "w");
}

/*
 * What a link leads to, which need not exist yet; NULL for /dev/stdout and its like, which stand
 * for a descriptor. The kernel does the following, so its refusal of other users' links holds.
 */
static char *follow(const char *link)
{
	bool is_new = access(link, F_OK);
	struct open_how how = { .flags = O_CLOEXEC | (is_new ? O_WRONLY | O_CREAT : O_PATH),
				.resolve = RESOLVE_NO_MAGICLINKS };
	OP_AUTO_CLOSE int fd = (int)syscall(SYS_openat2, AT_FDCWD, link, &how, sizeof(how));
	char opened[32];

	if (fd < 0)
		return NULL;
	snprintf(opened, sizeof(opened), "/proc/self/fd/%d", fd);
	char *target = realpath(opened, NULL);
	if (target && is_new)
		unlink(target);
	return target;
}

static FILE *open_file(struct op_output *output)
{
	struct stat status;

	if (!lstat(output->path, &status) && S_ISLNK(status.st_mode))
		output->target = follow(output->path);
	if (!output->target && !(output->target = strdup(output->path)))
		return NULL;
	if (lstat(output->target, &status))
		return errno == ENOENT ? open_draft(output, NULL) : NULL;
	if (S_ISREG(status.st_mode))
		return access(output->target, W_OK) ? NULL : open_draft(output, &status);
	/* A pipe or device must be written through, not replaced. */
	return fopen(output->path, "we");
}

struct op_error *op_output_open(struct op_output *output, const char *path)
{
	static char large_buffer[64 << 10];

	output->path = path;
	if (!path || !strcmp(path, "-")) {
		output->path = "the standard output";
		output->stream = stdout;
	} else {
		output->stream = open_file(output);
	}
	if (!output->stream)
		return op_error_errno("cannot write %s", path);
	setvbuf(output->stream, large_buffer, _IOFBF, sizeof(large_buffer));
	/* Else the thread that shows progress would make each character cost a lock. */
	__fsetlocking(output->stream, FSETLOCKING_BYCALLER);
	op_progress_write_to(output->stream);
	return NULL;
}

struct op_error *op_output_finish(struct op_output *output)
{
	bool failed = fflush(output->stream) || ferror(output->stream);

	if (failed || (output->stream != stdout && fclose(OP_TAKE(output->stream))) ||
	    (output->draft && rename(output->draft, output->target)))
		return op_error_errno("cannot write %s", output->path);
	forget_draft(output);
	return NULL;
}

void op_output_abandon(struct op_output *output)
{
	if (output->stream && output->stream != stdout)
		fclose(output->stream);
	if (output->draft)
		unlink(output->draft);
	forget_draft(output);
}
