#include <sys/stat.h>

#include "libop/session/zip_writer.h"
#include "utils/archiving.h"
#include "utils/output.h"

static const struct poptOption options[] = {
	{ "output", 'o', POPT_ARG_STRING, NULL, OP_ARCHIVE_OUTPUT, "write to FILE; - is stdout",
	  "FILE" },
	{ "sources", 0, POPT_ARG_NONE, NULL, OP_ARCHIVE_SOURCES,
	  "add the sources of the functions that were hit" },
	{ "list", 'l', POPT_ARG_NONE, NULL, OP_ARCHIVE_LIST,
	  "only list the files that would go in" },
	OP_INCLUDE_SOURCE_OPTIONS,
	POPT_TABLEEND,
};

static struct op_error *write_chunk(void *context, struct op_bytes chunk)
{
	const struct op_output *output = context;

	OP_TRY(op_signals_check());
	return fwrite(chunk.at, 1, chunk.size, output->stream) == chunk.size
		       ? NULL
		       : op_error_errno("cannot write %s", output->path);
}

static struct op_error *open_privately(struct op_output *output, const char *path)
{
	mode_t mask = umask(S_IRWXG | S_IRWXO);
	struct op_error *error = op_output_open(output, path);
	struct stat status;

	umask(mask);
	OP_TRY(error);
	int fd = fileno(output->stream);
	if (isatty(fd))
		return op_error_new(OP_EUSAGE, "an archive cannot be written to a terminal");
	if (!fstat(fd, &status) && S_ISREG(status.st_mode))
		fchmod(fd, S_IRUSR | S_IWUSR);
	return NULL;
}

static struct op_error *save(const struct op_member *whole, const char *path)
{
	OP_AUTO_SIGNALS sigset_t before = op_signals_hold();
	OP_AUTO_CLEAR(op_output_abandon) struct op_output output = { 0 };
	struct stat status;

	/* A pipe may block for ever, and has no draft to remove. */
	if (!strcmp(path, "-") || (!stat(path, &status) && !S_ISREG(status.st_mode)))
		op_signals_release(&before);
	OP_TRY(open_privately(&output, path));
	OP_TRY(op_member_read(whole, write_chunk, &output));
	return op_output_finish(&output);
}

static struct op_error *write_file(struct op_archiving *archiving)
{
	OP_AUTO(op_zip_writer_close) struct op_zip_writer *writer = NULL;
	struct op_member whole;

	OP_TRY(op_zip_writer_open(&writer));
	OP_TRY(op_archiving_put(archiving, (struct op_member_sink){ writer, op_zip_writer_put }));
	OP_TRY(op_zip_writer_finish(writer, &whole));
	return save(&whole, archiving->output);
}

static struct op_error *run(poptContext words, int *status)
{
	(void)status;
	return op_archiving_run(words, false, write_file);
}

const struct op_command op_archive_command = {
	.name = "archive",
	.summary = "pack a session and its programs into one file",
	.operands = "-o FILE [OPTION]... [SPEC]...",
	.examples = "  opsis archive -o slow.zip --sources\n"
		    "  opsis report --session-dir slow.zip --debug-info\n",
	.options = options,
	.failure_status = OP_EXIT_FAILURE,
	.run = run,
};
