#include "libop/base/file.h"
#include "libop/session/tree_writer.h"
#include "utils/archiving.h"

static const struct poptOption options[] = {
	{ "output-directory", 'o', POPT_ARG_STRING, NULL, OP_ARCHIVE_OUTPUT,
	  "write the archive in DIR", "DIR" },
	{ "exclude-dependent", 'x', POPT_ARG_NONE, NULL, OP_ARCHIVE_PROGRAMS_ONLY,
	  "leave out libraries and the kernel" },
	{ "list-files", 'l', POPT_ARG_NONE, NULL, OP_ARCHIVE_LIST,
	  "only list the files that would go in" },
	{ "sources", 0, POPT_ARG_NONE, NULL, OP_ARCHIVE_SOURCES,
	  "add the sources of the functions that were hit" },
	{ "verbose", 'V', POPT_ARG_STRING, NULL, OP_ARCHIVE_IGNORED, "has no effect", "LIST" },
	OP_INCLUDE_SOURCE_OPTIONS,
	POPT_TABLEEND,
};

static struct op_error *put(void *writer, const struct op_member *member)
{
	OP_TRY(op_signals_check());
	return op_tree_writer_put(writer, member);
}

/* The one that was asked for, so that the same specification reads it back. */
static const char *session_name(const struct op_source *source)
{
	const char *name = source->sessions.count == 1 ? op_path_base(source->sessions.at[0]) : "";

	return *name && *name != '.' ? name : OP_CURRENT_SESSION;
}

static struct op_error *write_tree(struct op_archiving *archiving)
{
	OP_AUTO_SIGNALS sigset_t before = op_signals_hold();
	OP_AUTO(op_tree_writer_close) struct op_tree_writer *writer = NULL;

	OP_TRY(op_tree_writer_open(archiving->output, session_name(&archiving->source), &writer));
	OP_TRY(op_archiving_put(archiving, (struct op_member_sink){ writer, put }));
	return op_tree_writer_finish(writer);
}

static struct op_error *run(poptContext words, int *status)
{
	(void)status;
	return op_archiving_run(words, true, write_tree);
}

const struct op_command op_oparchive_command = {
	.name = "oparchive",
	.summary = "copy a session and its programs into a folder",
	.operands = "-o DIR [OPTION]... [SPEC]...",
	.examples = "  oparchive -o /tmp/before\n"
		    "  opreport -l archive:/tmp/before\n",
	.options = options,
	.is_oprofile_tool = true,
	.failure_status = OP_EXIT_FAILURE,
	.run = run,
};
