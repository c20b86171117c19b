#include "daemon/live/catalog.h"
#include "libop/base/file.h"
#include "utils/recording.h"

static const struct poptOption options[] = {
	{ "events", 'e', POPT_ARG_STRING, NULL, 'e',
	  "sample these, each as NAME:COUNT[:UNITMASK[:KERNEL[:USER]]]", "EVENTS" },
	{ "pid", 'p', POPT_ARG_STRING, NULL, 'p', "record a running process and its descendants",
	  "PID" },
	{ "system-wide", 's', POPT_ARG_NONE, NULL, 's', "record every process" },
	{ "callgraph", 'g', POPT_ARG_NONE, NULL, 'g', "record stacks" },
	{ "separate-thread", 't', POPT_ARG_NONE, NULL, 't', "have opreport keep threads apart" },
	{ "separate-cpu", 'c', POPT_ARG_NONE, NULL, 'c', "have opreport keep CPUs apart" },
	{ "session-dir", 'd', POPT_ARG_STRING, NULL, 'd',
	  "keep the session in DIR (default: " OP_OPROFILE_STORE ")", "DIR" },
	{ "append", 'a', POPT_ARG_NONE, NULL, 'a', "add to the current session" },
	{ "vmlinux", 'k', POPT_ARG_STRING, NULL, 'k',
	  "not used: the running kernel gives its own names", "FILE" },
	{ "lazy-conversion", 'l', POPT_ARG_NONE, NULL, 'l',
	  "no effect: there is nothing to convert" },
	{ "verbose", 'V', POPT_ARG_STRING, NULL, 'V',
	  "say what is set for runtimes, for: debug, record, convert, misc, sfile, arcs or all",
	  "TOPICS" },
	POPT_TABLEEND,
};

static struct op_error *take_level(void *context, char *name)
{
	static const char *const levels[] = { "debug", "record", "convert", "misc",
					      "sfile", "arcs",	 "all" };

	((struct op_record_order *)context)->verbose = true;
	if (op_parse_choice(name, levels, OP_COUNT_OF(levels), &(size_t){ 0 }))
		return NULL;
	return op_error_new(OP_EUSAGE, "--verbose does not know the level '%s'", name);
}

/* A script that names one wants the kernel's functions, and gets them without it. */
static struct op_error *take_vmlinux(const char *path)
{
	OP_AUTO_CLOSE int fd = -1;

	OP_TRY(op_file_open_regular(path, &fd));
	op_say("--vmlinux is not used: the kernel's names come from /proc/kallsyms");
	return NULL;
}

static struct op_error *take_option(void *context, int option, const char *value)
{
	struct op_record_order *order = context;
	struct op_recorder_request *request = &order->request;

	switch (option) {
	case 'e':
		return op_events_parse(value, &request->events);
	case 'p':
		return op_option_add_pids(&request->pids, value);
	case 's':
		request->scope = OP_SCOPE_SYSTEM;
		return NULL;
	case 'd':
		return op_option_keep_path(&order->store, value);
	case 'k':
		return take_vmlinux(value);
	case 'V':
		return op_parse_list(value, take_level, order);
	default:
		request->call_graphs |= option == 'g';
		request->separates_threads |= option == 't';
		request->separates_cpus |= option == 'c';
		request->append |= option == 'a';
		return NULL;
	}
}

static bool has_namesake(const op_event_spec_vec *events, const struct op_event_spec *event)
{
	struct op_event_name name = op_event_oprofile_name(event->typed);

	op_vec_each(other, events) {
		if (other != event &&
		    !strcasecmp(op_event_oprofile_name(other->typed).text, name.text))
			return true;
	}
	return false;
}

/*
 * Scripts select events by OProfile's names, and an import has them too. A mask stays in a name,
 * and so does a mode that tells two events apart.
 */
static void name_as_oprofile(op_event_spec_vec *events)
{
	op_vec_each(event, events) {
		if (!strchr(event->name, '.') && !has_namesake(events, event))
			snprintf(event->name, sizeof(event->name), "%s",
				 op_event_oprofile_name(event->typed).text);
	}
}

static struct op_error *run(poptContext words, int *status)
{
	OP_AUTO_CLEAR(op_record_order_free)
	struct op_record_order order = { .request.frequency = OP_DEFAULT_FREQUENCY,
					 .is_operf = true };
	struct op_recorder_request *request = &order.request;

	OP_TRY(op_options_read(words, take_option, &order));
	request->command = poptGetArgs(words);
	if (!!request->command + !!request->pids.count + (request->scope == OP_SCOPE_SYSTEM) != 1)
		return op_error_new(OP_EUSAGE,
				    "give exactly one of a command, --pid and --system-wide");
	if (request->pids.count)
		request->scope = OP_SCOPE_PROCESSES;
	if (!request->events.count)
		OP_TRY(op_events_parse(op_catalog_operf_default(op_catalog_can_sample_cycles(),
								request->call_graphs),
				       &request->events));
	name_as_oprofile(&request->events);
	/* A runtime that links libopagent is to find ours, and not OProfile's. */
	request->forced_runtimes = op_runtime_bit(&op_runtimes[OP_RUNTIME_OPROFILE]);
	request->runtimes = request->forced_runtimes | op_runtimes_by_default();
	return op_record_order_run(&order, status);
}

const struct op_command op_operf_command = {
	.name = "operf",
	.summary = "record, with OProfile's options",
	.operands = "[OPTION]... (COMMAND [ARGUMENT]... | --pid PID | --system-wide)",
	.examples = "  operf ./app input.txt\n"
		    "  operf --callgraph --events CPU_CLK_UNHALTED:2000000 --pid 1234\n",
	.options = options,
	.options_end_at_operand = true,
	.is_oprofile_tool = true,
	.failure_status = OP_EXIT_OWN_FAILURE,
	.run = run,
};
