#include "utils/output.h"

#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <sys/stat.h>

#include "libop/base/cleanup.h"

/* The newest draft, for the signal handler, which has no other way to it. */
static const char *volatile unfinished;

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
	for (size_t i = 0; i < OP_COUNT_OF(numbers); i++)
		if (!sigaction(numbers[i], NULL, &action) && action.sa_handler == SIG_DFL)
			signal(numbers[i], on_signal);
}

static void forget_draft(struct op_output *output)
{
	if (unfinished == output->draft)
		unfinished = NULL;
	free(OP_TAKE(output->draft));
}

static FILE *open_draft(struct op_output *output, mode_t mode)
{
	OP_AUTO_FREE char *draft = NULL;

	if (asprintf(&draft, "%s.XXXXXX", output->path) < 0)
		return NULL;
	int fd = mkstemp(draft);
	if (fd < 0)
		return NULL;
	output->draft = OP_TAKE(draft);
	remove_on_signals(output->draft);
	fchmod(fd, mode);
	return fdopen(fd, "w");
}

struct op_error *op_output_open(struct op_output *output, const char *path)
{
	static char large_buffer[64 << 10];
	mode_t mask = umask(0);
	struct stat status;

	umask(mask);
	output->path = path;
	if (!path || !strcmp(path, "-")) {
		output->path = "the standard output";
		output->stream = stdout;
	} else if (lstat(path, &status)) {
		output->stream = open_draft(output, DEFFILEMODE & ~mask);
	} else if (S_ISREG(status.st_mode) && !access(path, W_OK)) {
		output->stream = open_draft(output, status.st_mode & ACCESSPERMS);
	} else {
		/* A link, pipe or device must be written through, not replaced. */
		output->stream = fopen(path, "we");
	}
	if (!output->stream)
		return op_error_errno("cannot write %s", path);
	setvbuf(output->stream, large_buffer, _IOFBF, sizeof(large_buffer));
	return NULL;
}

struct op_error *op_output_finish(struct op_output *output)
{
	bool failed = fflush(output->stream) || ferror(output->stream);

	if (failed || (output->stream != stdout && fclose(OP_TAKE(output->stream))) ||
	    (output->draft && rename(output->draft, output->path)))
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
