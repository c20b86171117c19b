#include "libop/base/clock.h"
#include "utils/recording.h"

#define SHORTEST_ROTATION (100 * OP_MILLISECOND)

enum {
	MOST_RUNS = 10000,
	USUALLY_KEPT = 10,
};

enum {
	OPTION_FREQUENCY = 1,
	OPTION_EVENT,
	OPTION_PID,
	OPTION_SYSTEM,
	OPTION_CGROUP,
	OPTION_DURATION,
	OPTION_REPEAT,
	OPTION_ROTATE,
	OPTION_KEEP,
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
	  "EVENTS" },
	{ "pid", 'p', POPT_ARG_STRING, NULL, OPTION_PID,
	  "record running processes and their descendants", "LIST" },
	{ "system-wide", 's', POPT_ARG_NONE, NULL, OPTION_SYSTEM, "record every process" },
	{ "cgroup", 0, POPT_ARG_STRING, NULL, OPTION_CGROUP, "record the processes in a cgroup",
	  "PATH" },
	{ "duration", 0, POPT_ARG_STRING, NULL, OPTION_DURATION,
	  "stop recording after this long; a command runs on", "SECONDS" },
	{ "repeat", 0, POPT_ARG_STRING, NULL, OPTION_REPEAT,
	  "run the command N times, as runs of one session", "N" },
	{ "rotate", 0, POPT_ARG_STRING, NULL, OPTION_ROTATE,
	  "make a series of sessions, each this long", "TIME" },
	{ "keep", 0, POPT_ARG_STRING, NULL, OPTION_KEEP,
	  "keep the last N finished sessions of the series (default: 10)", "N" },
	{ "append", 'a', POPT_ARG_NONE, NULL, OPTION_APPEND, "add to the current session" },
	{ "no-callgraph", 0, POPT_ARG_NONE, NULL, OPTION_NO_CALL_GRAPH, "record no stacks" },
	{ "jit", 0, POPT_ARG_STRING, NULL, OPTION_JIT,
	  "also have these name their code, which may slow them: python, dotnet, erlang, julia, "
	  "oprofile or all",
	  "RUNTIMES" },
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
	struct op_record_order order;
	bool system_wide, no_jit;
};

static void settings_free(struct settings *settings)
{
	op_record_order_free(&settings->order);
}

static struct op_error *take_runs(struct op_record_order *order, const char *value)
{
	uint64_t runs;

	if (!op_parse_number(value, &runs) || !runs || runs > MOST_RUNS)
		return op_error_new(OP_EUSAGE, "--repeat takes a number from 1 to %d, not '%s'",
				    MOST_RUNS, value);
	order->runs = (uint32_t)runs;
	return NULL;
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
	struct op_recorder_request *request = &settings->order.request;

	switch (option) {
	case OPTION_FREQUENCY:
		return op_option_take_frequency(&request->frequency, value);
	case OPTION_DURATION:
		return op_option_duration("--duration", value, &request->duration);
	case OPTION_REPEAT:
		return take_runs(&settings->order, value);
	case OPTION_ROTATE:
		if (!op_parse_duration(value, &request->rotation) ||
		    request->rotation < SHORTEST_ROTATION)
			return op_error_new(OP_EUSAGE,
					    "--rotate takes a time from 0.1 s on, such as 30, 10m "
					    "or 1h, not '%s'",
					    value);
		return NULL;
	case OPTION_KEEP:
		if (!op_parse_number(value, &request->kept_sessions) || !request->kept_sessions)
			return op_error_new(OP_EUSAGE,
					    "--keep takes a whole number above 0, not '%s'", value);
		return NULL;
	case OPTION_EVENT:
		return op_events_parse(value, &request->events);
	case OPTION_PID:
		return op_option_add_pids(&request->pids, value);
	case OPTION_JIT:
		return op_parse_list(value, take_runtime, &request->forced_runtimes);
	case OPTION_CGROUP:
		return op_option_keep_path(&settings->order.cgroup, value);
	case OPTION_STORE:
		return op_option_keep_path(&settings->order.store, value);
	default:
		settings->system_wide |= option == OPTION_SYSTEM;
		settings->order.quiet |= option == OPTION_QUIET;
		settings->order.verbose |= option == OPTION_VERBOSE;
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
	struct op_recorder_request *request = &settings->order.request;

	request->cgroup = settings->order.cgroup;
	OP_TRY(op_recording_choose_scope(request, settings->system_wide));
	if (settings->order.runs && !request->command)
		return op_error_new(OP_EUSAGE, "--repeat needs a command");
	request->runtimes =
		request->forced_runtimes | (settings->no_jit ? 0 : op_runtimes_by_default());
	return NULL;
}

static struct op_error *check_series(struct op_record_order *order)
{
	struct op_recorder_request *request = &order->request;

	if (request->kept_sessions && !request->rotation)
		return op_error_new(OP_EUSAGE, "--keep needs --rotate");
	if (request->rotation && (request->append || order->runs))
		return op_error_new(OP_EUSAGE,
				    "--rotate cannot be combined with --append or --repeat");
	request->kept_sessions = request->kept_sessions ?: USUALLY_KEPT;
	return NULL;
}

static struct op_error *run(poptContext words, int *status)
{
	OP_AUTO_CLEAR(settings_free)
	struct settings settings = {
		.order.request = { .frequency = OP_DEFAULT_FREQUENCY, .call_graphs = true },
	};

	OP_TRY(op_options_read(words, take_option, &settings));
	settings.order.request.command = poptGetArgs(words);
	OP_TRY(choose_scope(&settings));
	OP_TRY(check_series(&settings.order));
	return op_record_order_run(&settings.order, status);
}

const struct op_command op_record_command = {
	.name = "record",
	.summary = "sample a command, running processes or the system",
	.operands = "[OPTION]... [--] [COMMAND [ARGUMENT]...]",
	.examples = "  opsis record ./app input.txt\n"
		    "  opsis record -p 1234 --duration 10\n"
		    "  opsis record -p 1234 -F 99 --rotate 10m --keep 144\n"
		    "  opsis record -e cpu-clock -e page-faults:100 -- make -j4\n",
	.options = options,
	.options_end_at_operand = true,
	.failure_status = OP_EXIT_OWN_FAILURE,
	.run = run,
};
