#include <inttypes.h>
#include <malloc.h>

#include "daemon/live/recorder.h"
#include "libop/base/clock.h"
#include "libop/base/shell.h"
#include "utils/command.h"
#include "utils/status_line.h"
#include "utils/text.h"

enum {
	EXIT_OWN_FAILURE = 125
};

enum {
	OPTION_FREQUENCY = 1,
	OPTION_EVENT,
	OPTION_PID,
	OPTION_SYSTEM,
	OPTION_CGROUP,
	OPTION_DURATION,
	OPTION_APPEND,
	OPTION_NO_CALL_GRAPH,
	OPTION_JIT,
	OPTION_NO_JIT,
	OPTION_JIT_CALLS,
	OPTION_MARKERS,
	OPTION_START_PAUSED,
	OPTION_STORE,
	OPTION_QUIET,
	OPTION_VERBOSE,
};

static const struct poptOption options[] = {
	{ "frequency", 'F', POPT_ARG_STRING, NULL, OPTION_FREQUENCY,
	  "samples a second of each running thread (default: 1000)", "HZ" },
	{ "event", 'e', POPT_ARG_STRING, NULL, OPTION_EVENT,
	  "sample NAME or NAME:COUNT[:UNITMASK[:KERNEL[:USER]]]; may be repeated (default: cycles, "
	  "else cpu-clock)",
	  "EVENT" },
	{ "pid", 'p', POPT_ARG_STRING, NULL, OPTION_PID,
	  "record running processes and their descendants", "LIST" },
	{ "system-wide", 's', POPT_ARG_NONE, NULL, OPTION_SYSTEM, "record every process" },
	{ "cgroup", 0, POPT_ARG_STRING, NULL, OPTION_CGROUP, "record the processes in a cgroup",
	  "PATH" },
	{ "duration", 0, POPT_ARG_STRING, NULL, OPTION_DURATION,
	  "stop recording after this long; a command runs on", "SECONDS" },
	{ "append", 'a', POPT_ARG_NONE, NULL, OPTION_APPEND, "add to the current session" },
	{ "no-callgraph", 0, POPT_ARG_NONE, NULL, OPTION_NO_CALL_GRAPH, "record no stacks" },
	{ "jit", 0, POPT_ARG_STRING, NULL, OPTION_JIT,
	  "also have these name their code, which may slow them: python, dotnet, erlang, julia, "
	  "oprofile, or all",
	  "LIST" },
	{ "no-jit", 0, POPT_ARG_NONE, NULL, OPTION_NO_JIT,
	  "set no variable for runtimes, and attach to no JVM" },
	{ "jit-calls", 0, POPT_ARG_NONE, NULL, OPTION_JIT_CALLS,
	  "have iJIT runtimes tell of each call, as a region" },
	{ "markers", 0, POPT_ARG_NONE, NULL, OPTION_MARKERS, "record Intel PT marks as regions" },
	{ "start-paused", 0, POPT_ARG_NONE, NULL, OPTION_START_PAUSED,
	  "keep no sample until 'opsis resume' or __itt_resume()" },
	{ "session-dir", 0, POPT_ARG_STRING, NULL, OPTION_STORE,
	  "keep the session in DIR (default: " OP_DEFAULT_STORE ")", "DIR" },
	{ "quiet", 'q', POPT_ARG_NONE, NULL, OPTION_QUIET, "print nothing but errors" },
	{ "verbose", 'v', POPT_ARG_NONE, NULL, OPTION_VERBOSE,
	  "say what is set for runtimes, and which of their records are refused" },
	POPT_TABLEEND,
};

struct settings {
	struct op_recorder_request request;
	char *store, *cgroup;
	bool system_wide, quiet, verbose, no_jit;
	bool has_status_line;
	struct op_status_line status_line;
};

static void settings_free(struct settings *settings)
{
	op_vec_free(&settings->request.events);
	op_vec_free(&settings->request.pids);
	free(settings->store);
	free(settings->cgroup);
}

static struct op_error *take_pid(void *context, char *text)
{
	op_id_vec *pids = context;
	uint64_t pid;

	if (!op_parse_number(text, &pid) || !pid || pid > INT32_MAX)
		return op_error_new(OP_EUSAGE, "'%s' is not a process id", text);
	return op_vec_push(pids, (uint32_t)pid);
}

static struct op_error *take_runtime(void *context, char *name)
{
	OP_AUTO_CLEAR(op_pool_free) struct op_pool pool = { 0 };
	const struct op_runtime *runtime = op_runtime_named(name);
	op_runtime_set *set = context;
	const char *names = "all";

	if (runtime || !strcasecmp(name, "all")) {
		*set |= runtime ? op_runtime_bit(runtime) : UINT32_MAX;
		return NULL;
	}
	for (size_t i = 0; i < OP_RUNTIME_COUNT; i++)
		OP_TRY_ALLOC(names = op_pool_printf(&pool, "%s, %s", names, op_runtimes[i].name));
	return op_error_remedy(
		op_error_new(OP_EUSAGE, "--jit does not know the runtime '%s'", name),
		"it takes %s", names);
}

static struct op_error *take_option(void *context, int option, const char *value)
{
	struct settings *settings = context;
	struct op_recorder_request *request = &settings->request;

	switch (option) {
	case OPTION_FREQUENCY:
		if (!op_parse_number(value, &request->frequency) || !request->frequency)
			return op_error_new(OP_EUSAGE, "-F takes a whole number above 0, not '%s'",
					    value);
		return NULL;
	case OPTION_DURATION:
		if (!op_parse_duration(value, &request->duration) || !request->duration)
			return op_error_new(
				OP_EUSAGE,
				"--duration takes a time such as 10, 0.5 or 2m, not '%s'", value);
		return NULL;
	case OPTION_EVENT:
		return op_events_parse(value, &request->events);
	case OPTION_PID:
		return op_parse_list(value, take_pid, &request->pids);
	case OPTION_JIT:
		return op_parse_list(value, take_runtime, &request->forced_runtimes);
	case OPTION_CGROUP:
		return op_option_keep_path(&settings->cgroup, value);
	case OPTION_STORE:
		return op_option_keep_path(&settings->store, value);
	default:
		settings->system_wide |= option == OPTION_SYSTEM;
		settings->quiet |= option == OPTION_QUIET;
		settings->verbose |= option == OPTION_VERBOSE;
		settings->no_jit |= option == OPTION_NO_JIT;
		request->jit_calls |= option == OPTION_JIT_CALLS;
		request->markers |= option == OPTION_MARKERS;
		request->starts_paused |= option == OPTION_START_PAUSED;
		request->append |= option == OPTION_APPEND;
		request->call_graphs &= option != OPTION_NO_CALL_GRAPH;
		return NULL;
	}
}

static struct op_error *choose_scope(struct settings *settings)
{
	struct op_recorder_request *request = &settings->request;

	if (request->pids.count && (settings->system_wide || settings->cgroup))
		return op_error_new(OP_EUSAGE, "-p cannot be combined with -s or --cgroup");
	if (request->pids.count)
		request->scope = OP_SCOPE_PROCESSES;
	else if (settings->cgroup)
		request->scope = OP_SCOPE_CGROUP;
	else if (settings->system_wide)
		request->scope = OP_SCOPE_SYSTEM;
	else if (!request->command)
		return op_error_new(
			OP_EUSAGE,
			"there is nothing to record: give a command, -p, -s or --cgroup");
	request->runtimes =
		request->forced_runtimes | (settings->no_jit ? 0 : op_runtimes_by_default());
	request->cgroup = settings->cgroup;
	request->store = settings->store ? settings->store : OP_DEFAULT_STORE;
	return NULL;
}

struct summary {
	char text[256];
};

static struct summary summarise(const struct op_recording *recording)
{
	const struct op_quality *quality = &recording->progress.quality;
	uint64_t stacks = op_quality_stacks(quality) + recording->progress.held;
	uint64_t whole = op_quality_whole(quality) + recording->progress.held;
	struct summary summary;
	char bad[64] = "";

	if (quality->bad_jit_records)
		snprintf(bad, sizeof(bad), ", %" PRIu64 " bad JIT records",
			 quality->bad_jit_records);
	snprintf(summary.text, sizeof(summary.text),
		 "%" PRIu64 " samples of %s in %.2f s, %" PRIu64 " lost%s%s%s%s",
		 stacks + quality->endings[OP_END_NOT_RECORDED], recording->events,
		 op_ns_seconds(recording->wall_ns), quality->lost, bad, stacks ? ", " : "",
		 stacks ? op_text_share(whole, stacks).text : "", stacks ? " whole stacks" : "");
	return summary;
}

static void show_status(void *context, const struct op_recording *recording)
{
	struct settings *settings = context;
	char text[sizeof(struct summary) + 64];

	if (!settings->has_status_line)
		return;
	snprintf(text, sizeof(text), " opsis: %s%s ", summarise(recording).text,
		 settings->request.command ? "" : "; Ctrl-C stops");
	op_status_line_show(&settings->status_line, text);
}

static void hide_status(void *context)
{
	op_status_line_hide(&((struct settings *)context)->status_line);
}

static void explain(void *context, const char *text)
{
	(void)context;
	op_say("%s", text);
}

static void say_marker_way(void *context, enum op_marker_way way, const char *text)
{
	static const char *const ways[] = {
		[OP_MARKERS_BY_JOURNAL] = "through the journal",
		[OP_MARKERS_BY_BREAKPOINT] = "by hardware breakpoint",
		[OP_MARKERS_BY_TRACE] = "by Intel Processor Trace",
	};
	const struct settings *settings = context;

	hide_status(context);
	if (way == OP_MARKERS_MISSED)
		op_say("--markers: %s", text);
	else if (!settings->quiet)
		op_say("the marks of %s come %s", text, ways[way]);
}

static struct op_error *say_result(const struct settings *settings,
				   const struct op_recorder *recorder)
{
	OP_AUTO_CLEAR(op_pool_free) struct op_pool pool = { 0 };
	const char *store = op_shell_quote(&pool, settings->store ? settings->store : "");

	const struct op_recording *recording = op_recorder_recording(recorder);
	const char *fate = op_recorder_command_runs(recorder) ? " (the command runs on)" : "";

	if (recording->fatal_signal)
		fate = op_pool_printf(&pool, " (the command ended by signal: %s)",
				      strsignal(recording->fatal_signal));
	OP_TRY_ALLOC(store && fate);
	op_say("recorded %s%s; next: opsis report%s%s", summarise(recording).text, fate,
	       settings->store ? " --session-dir " : "", settings->store ? store : "");
	return NULL;
}

static struct op_error *record(struct settings *settings, int *status)
{
	OP_AUTO(op_recorder_close) struct op_recorder *recorder = NULL;

	OP_TRY(op_recorder_open(&settings->request, &recorder));
	struct op_error *error = op_recorder_start(recorder);
	if (error) {
		*status = op_recorder_wait(recorder);
		return error;
	}

	error = op_recorder_run(recorder);
	hide_status(settings);
	if (!error && !settings->quiet)
		error = say_result(settings, recorder);
	/* Said at once, for the command may run long after this. */
	bool failed = error;
	if (failed)
		op_error_report(error->remedy
					? error
					: op_error_remedy(error, "the recording stopped here"));
	int command_status = op_recorder_wait(recorder);
	*status = failed ? EXIT_OWN_FAILURE : command_status;
	return NULL;
}

static struct op_error *run(poptContext words, int *status)
{
	enum {
		KEPT_HEAP = 16 << 20
	};
	OP_AUTO_CLEAR(settings_free)
	struct settings settings = {
		.request = { .frequency = OP_DEFAULT_FREQUENCY, .call_graphs = true },
	};

	OP_TRY(op_options_read(words, take_option, &settings));
	settings.request.command = poptGetArgs(words);
	OP_TRY(choose_scope(&settings));
	settings.has_status_line = !settings.quiet && op_status_line_is_possible();
	settings.request.observer =
		(struct op_recorder_observer){ &settings,
					       show_status,
					       hide_status,
					       { NULL, settings.verbose ? explain : NULL },
					       settings.has_status_line ? OP_STATUS_LINE_RESET
									: NULL,
					       { &settings, say_marker_way } };
	/* Each batch of stacks would otherwise be given back to the kernel and faulted in again. */
	mallopt(M_TRIM_THRESHOLD, KEPT_HEAP);
	return record(&settings, status);
}

const struct op_command op_record_command = {
	.name = "record",
	.summary = "sample a command, running processes or the system",
	.operands = "[OPTION]... [--] [COMMAND [ARGUMENT]...]",
	.examples = "  opsis record ./app input.txt\n"
		    "  opsis record -p 1234 --duration 10\n"
		    "  opsis record -e cpu-clock -e page-faults:100 -- make -j4\n",
	.options = options,
	.options_end_at_operand = true,
	.failure_status = EXIT_OWN_FAILURE,
	.run = run,
};
