#include "libop/session/store.h"
#include "libop/session/switch.h"
#include "utils/command.h"

enum {
	OPTION_STORE = 1
};

static const struct poptOption options[] = {
	{ "session-dir", 0, POPT_ARG_STRING, NULL, OPTION_STORE,
	  "the recording in DIR (default: " OP_DEFAULT_STORE ")", "DIR" },
	POPT_TABLEEND,
};

static struct op_error *take_option(void *store, int option, const char *value)
{
	(void)option;
	return op_option_keep_path(store, value);
}

static struct op_error *send(poptContext words, bool pauses)
{
	OP_AUTO_FREE char *store = NULL;

	OP_TRY(op_options_read(words, take_option, &store));
	if (poptPeekArg(words))
		return op_error_new(OP_EUSAGE, "'%s' is not an option", poptPeekArg(words));
	return op_switch_send(store ?: OP_DEFAULT_STORE, pauses);
}

static struct op_error *run_pause(poptContext words, int *status)
{
	(void)status;
	return send(words, true);
}

static struct op_error *run_resume(poptContext words, int *status)
{
	(void)status;
	return send(words, false);
}

#define EXAMPLES                                                                                   \
	"  opsis record --start-paused ./server &\n"                                               \
	"  opsis resume; ./load-test; opsis pause\n"

const struct op_command op_pause_command = {
	.name = "pause",
	.summary = "have a recording keep no samples",
	.operands = "[OPTION]...",
	.examples = EXAMPLES,
	.options = options,
	.failure_status = OP_EXIT_FAILURE,
	.run = run_pause,
};

const struct op_command op_resume_command = {
	.name = "resume",
	.summary = "have a paused recording keep samples again",
	.operands = "[OPTION]...",
	.examples = EXAMPLES,
	.options = options,
	.failure_status = OP_EXIT_FAILURE,
	.run = run_resume,
};
