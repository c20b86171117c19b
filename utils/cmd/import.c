#include <inttypes.h>

#include "libimport/counts_csv.h"
#include "libop/base/shell.h"
#include "utils/command.h"

enum {
	OPTION_STORE = 1
};

static const struct poptOption options[] = {
	{ "session-dir", 0, POPT_ARG_STRING, NULL, OPTION_STORE,
	  "keep the session in DIR (default: " OP_DEFAULT_STORE ")", "DIR" },
	POPT_TABLEEND,
};

static struct op_error *take_option(void *store, int option, const char *value)
{
	(void)option;
	return op_option_keep_path(store, value);
}

static void warn(void *context, const char *text)
{
	(void)context;
	op_say("%s", text);
}

static struct op_error *run(poptContext words, int *status)
{
	OP_AUTO_CLEAR(op_counts_free) struct op_counts counts = { { NULL, warn } };
	OP_AUTO_FREE char *store = NULL;

	(void)status;
	OP_TRY(op_options_read(words, take_option, &store));
	if (!poptPeekArg(words))
		return op_error_new(OP_EUSAGE, "import needs a file");
	for (const char *path; (path = poptGetArg(words));)
		OP_TRY(op_counts_read_csv(&counts, path));
	OP_TRY(op_counts_store(&counts, store ?: OP_DEFAULT_STORE));

	const char *quoted = store ? op_shell_quote(&counts.text, store) : "";
	OP_TRY_ALLOC(quoted);
	op_say("imported %" PRIu64 " samples in %zu image%s; next: opsis report%s%s",
	       counts.samples, counts.images.count, counts.images.count == 1 ? "" : "s",
	       store ? " --session-dir " : "", quoted);
	return NULL;
}

const struct op_command op_import_command = {
	.name = "import",
	.summary = "make a session from sample counts in CSV files",
	.operands = "[OPTION]... FILE...",
	.examples = "  opsis import samples.csv\n\n"
		    "with rows such as:\n"
		    "  image,embedded_offset,address,samples\n"
		    "  cell_app,0x1f80,0x1a4,250\n",
	.options = options,
	.failure_status = OP_EXIT_FAILURE,
	.run = run,
};
