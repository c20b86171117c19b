#include "config.h"

#include "libop/base/clock.h"
#include "libop/base/optional.h"
#include "libop/session/store.h"
#include "utils/recording.h"
#include "utils/source.h"
#include "utils/top/show.h"

#define DEFAULT_RECENT (5 * OP_SECOND)

enum {
	OPTION_PID = OP_FIRST_OPTION_AFTER_SOURCE,
	OPTION_SYSTEM,
	OPTION_CGROUP,
	OPTION_STORE,
	OPTION_FREQUENCY,
	OPTION_EVENT,
	OPTION_NO_JIT,
	OPTION_RECENT,
	OPTION_ALL,
};

static const struct poptOption options[] = {
	{ "pid", 'p', POPT_ARG_STRING, NULL, OPTION_PID,
	  "watch running processes and their descendants", "LIST" },
	{ "system-wide", 's', POPT_ARG_NONE, NULL, OPTION_SYSTEM, "watch every process" },
	{ "cgroup", 0, POPT_ARG_STRING, NULL, OPTION_CGROUP, "watch the processes in a cgroup",
	  "PATH" },
	{ "session-dir", 0, POPT_ARG_STRING, NULL, OPTION_STORE,
	  "follow the recording in DIR, or show an archive (default: " OP_DEFAULT_STORE ")",
	  "PATH" },
	{ "frequency", 'F', POPT_ARG_STRING, NULL, OPTION_FREQUENCY,
	  "samples a second of each running thread (default: 1000)", "HZ" },
	{ "event", 'e', POPT_ARG_STRING, NULL, OPTION_EVENT,
	  "the event to sample, or to show of a recording", "EVENT" },
	{ "no-jit", 0, POPT_ARG_NONE, NULL, OPTION_NO_JIT,
	  "set no variable for runtimes, and attach to no JVM" },
	{ "recent", 0, POPT_ARG_STRING, NULL, OPTION_RECENT,
	  "show the samples of this last stretch (default: 5s)", "TIME" },
	{ "all", 0, POPT_ARG_NONE, NULL, OPTION_ALL, "show all samples since the start" },
	{ NULL, 0, POPT_ARG_INCLUDE_TABLE, (void *)op_debug_options },
	POPT_TABLEEND,
};

struct settings {
	struct op_show_request show;
	struct op_recorder_request recording;
	struct op_source source; /* only for its search */
	char *store, *cgroup, *event;
	bool system_wide, no_jit, has_frequency;
};

static void settings_free(struct settings *settings)
{
	op_vec_free(&settings->recording.events);
	op_vec_free(&settings->recording.pids);
	op_source_free(&settings->source);
	free(settings->store);
	free(settings->cgroup);
	free(settings->event);
}

static struct op_error *take_option(void *context, int option, const char *value)
{
	struct settings *settings = context;

	if (option < OP_FIRST_OPTION_AFTER_SOURCE)
		return op_source_take_option(&settings->source, option, value);
	switch (option) {
	case OPTION_PID:
		return op_option_add_pids(&settings->recording.pids, value);
	case OPTION_CGROUP:
		return op_option_keep_path(&settings->cgroup, value);
	case OPTION_STORE:
		return op_option_keep_path(&settings->store, value);
	case OPTION_FREQUENCY:
		settings->has_frequency = true;
		return op_option_take_frequency(&settings->recording.frequency, value);
	case OPTION_EVENT:
		if (settings->event)
			return op_error_new(OP_EUSAGE, "top shows one event");
		OP_TRY_ALLOC(settings->event = strdup(value));
		return NULL;
	case OPTION_RECENT:
		if (!op_parse_duration(value, &settings->show.recent) || !settings->show.recent)
			return op_error_new(OP_EUSAGE,
					    "--recent takes a time such as 2, 30s or 1m, not '%s'",
					    value);
		return NULL;
	case OPTION_ALL:
		settings->show.span = OP_SPAN_WHOLE;
		return NULL;
	default:
		settings->system_wide |= option == OPTION_SYSTEM;
		settings->no_jit |= option == OPTION_NO_JIT;
		return NULL;
	}
}

static struct op_error *choose_to_follow(struct settings *settings)
{
	if (settings->has_frequency || settings->no_jit)
		return op_error_new(OP_EUSAGE,
				    "-F and --no-jit need a command, -p, -s or --cgroup");
	if (!settings->store && access(OP_DEFAULT_STORE, F_OK))
		return op_error_new(OP_EUSAGE, "there is nothing to watch: give a command, -p, -s, "
					       "--cgroup or --session-dir");
	settings->show.store = settings->store ?: OP_DEFAULT_STORE;
	settings->show.event = settings->event;
	return NULL;
}

static struct op_error *choose_to_record(struct settings *settings)
{
	struct op_recorder_request *recording = &settings->recording;

	if (settings->store)
		return op_error_remedy(
			op_error_new(OP_EUSAGE,
				     "top keeps no session: --session-dir only follows one"),
			"run 'opsis record --session-dir DIR' beside 'opsis top --session-dir "
			"DIR'");
	if (settings->event)
		OP_TRY(op_events_parse(settings->event, &recording->events));
	if (recording->events.count > 1)
		return op_error_new(OP_EUSAGE, "top shows one event");
	recording->cgroup = settings->cgroup;
	recording->runtimes = settings->no_jit ? 0 : op_runtimes_by_default();
	settings->show.recording = recording;
	return op_recording_choose_scope(recording, settings->system_wide);
}

static struct op_error *run(poptContext words, int *status)
{
	OP_AUTO_CLEAR(settings_free)
	struct settings settings = {
		.show.recent = DEFAULT_RECENT,
		.recording = { .frequency = OP_DEFAULT_FREQUENCY, .call_graphs = true },
	};
	struct op_recorder_request *recording = &settings.recording;

	(void)status;
	OP_TRY(op_options_read(words, take_option, &settings));
	settings.show.search = &settings.source.search;
	recording->command = poptGetArgs(words);
	if (recording->command || recording->pids.count || settings.system_wide || settings.cgroup)
		OP_TRY(choose_to_record(&settings));
	else
		OP_TRY(choose_to_follow(&settings));
#ifdef HAVE_NCURSESW
	return op_show_run(&settings.show);
#else
	return op_error_built_without("draw on the terminal", "ncursesw", "libncurses-dev");
#endif
}

const struct op_command op_top_command = {
	.name = "top",
	.summary = "watch the hottest functions, live",
	.operands = "[OPTION]... [--] [COMMAND [ARGUMENT]...]",
	.examples = "  opsis top ./server --port 8080\n"
		    "  opsis top -p 1234\n"
		    "  opsis top --session-dir /var/lib/opsis\n",
	.options = options,
	.options_end_at_operand = true,
	.failure_status = OP_EXIT_FAILURE,
	.run = run,
};
