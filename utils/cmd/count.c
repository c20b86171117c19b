#include "daemon/live/catalog.h"
#include "libop/base/clock.h"
#include "utils/counting.h"
#include "utils/format/format.h"

#define SHORTEST_INTERVAL (10 * OP_MILLISECOND)

enum {
	OPTION_CGROUP = OP_FIRST_OPTION_AFTER_COUNT,
	OPTION_DURATION,
	OPTION_FORMAT,
};

static const struct poptOption options[] = {
	{ "event", 'e', POPT_ARG_STRING, NULL, OP_COUNT_OPTION_EVENTS,
	  "count these, which 'opsis events' lists; may be repeated", "EVENTS" },
	{ "pid", 'p', POPT_ARG_STRING, NULL, OP_COUNT_OPTION_PIDS,
	  "count running processes and their descendants", "LIST" },
	{ "tid", 't', POPT_ARG_STRING, NULL, OP_COUNT_OPTION_TIDS, "count these threads alone",
	  "LIST" },
	{ "system-wide", 's', POPT_ARG_NONE, NULL, OP_COUNT_OPTION_SYSTEM, "count on every CPU" },
	{ "cpu", 'C', POPT_ARG_STRING, NULL, OP_COUNT_OPTION_CPUS,
	  "count on these CPUs, such as 0,2-5", "LIST" },
	{ "cgroup", 0, POPT_ARG_STRING, NULL, OPTION_CGROUP, "count the processes in a cgroup",
	  "PATH" },
	{ "per-thread", 0, POPT_ARG_NONE, NULL, OP_COUNT_OPTION_PER_THREAD,
	  "keep the threads of -p or -t apart" },
	{ "per-cpu", 0, POPT_ARG_NONE, NULL, OP_COUNT_OPTION_PER_CPU, "keep CPUs apart" },
	{ "interval", 'I', POPT_ARG_STRING, NULL, 'I',
	  "print the counts of each such time, as 1 or 100ms", "SECONDS" },
	{ "duration", 0, POPT_ARG_STRING, NULL, OPTION_DURATION,
	  "stop counting after this long; a command runs on", "SECONDS" },
	{ "format", 0, POPT_ARG_STRING, NULL, OPTION_FORMAT, "text (default), csv or json",
	  "FORMAT" },
	{ "output", 'o', POPT_ARG_STRING, NULL, OP_COUNT_OPTION_OUTPUT, "write the counts to FILE",
	  "FILE" },
	POPT_TABLEEND,
};

static struct op_error *take_format(struct op_count_order *order, const char *name)
{
	const struct op_format *format;

	OP_TRY(op_format_find(op_plain_formats, name, &format));
	if (format == &op_text_format)
		order->layout = &op_count_text_layout;
	else
		order->layout =
			format == &op_csv_format ? &op_count_csv_layout : &op_count_json_layout;
	return NULL;
}

static struct op_error *take_option(void *context, int option, const char *value)
{
	struct op_count_order *order = context;
	struct op_count_request *request = &order->request;

	switch (option) {
	case OPTION_CGROUP:
		return op_option_keep_path(&order->cgroup, value);
	case OPTION_FORMAT:
		return take_format(order, value);
	case OPTION_DURATION:
		return op_option_duration("--duration", value, &request->duration);
	case 'I':
		OP_TRY(op_option_duration("--interval", value, &request->interval));
		if (request->interval < SHORTEST_INTERVAL)
			return op_error_new(OP_EUSAGE, "--interval must be at least 10ms");
		return NULL;
	default:
		return op_count_order_take(order, option, value);
	}
}

static struct op_error *check_targets(const struct op_count_order *order)
{
	const struct op_count_request *request = &order->request;

	if (op_count_order_targets(order) > 1)
		return op_error_new(OP_EUSAGE,
				    "-p and -t go with neither each other nor -s, -C or --cgroup");
	if (!op_count_order_targets(order) && !request->command)
		return op_error_new(
			OP_EUSAGE,
			"there is nothing to count: give a command, -p, -t, -s, -C or --cgroup");
	if (request->per_thread && !request->pids.count && !request->tids.count)
		return op_error_new(OP_EUSAGE, "--per-thread needs -p or -t");
	return NULL;
}

/* Those of the usual events that this user can count here. */
static struct op_error *choose_events(struct op_count_order *order)
{
	OP_AUTO_VEC op_event_spec_vec usual = { 0 };
	op_event_spec_vec *events = &order->request.events;
	bool has_counters = false;

	/* This one always, so that if nothing is allowed the attempt says why. */
	OP_TRY(op_events_parse_counted("task-clock", events));
	OP_TRY(op_events_parse_counted("context-switches,cpu-migrations,page-faults,"
				       "cycles,instructions,branches,branch-misses",
				       &usual));
	op_vec_each(event, &usual) {
		if (op_catalog_try(event) != OP_AVAILABLE)
			continue;
		has_counters |= op_event_is_hardware(event);
		OP_TRY(op_vec_push(events, *event));
	}
	if (has_counters)
		return NULL;
	return op_vec_push(&order->page.notes,
			   "this machine has no hardware counters for cycles or instructions");
}

static struct op_error *run(poptContext words, int *status)
{
	OP_AUTO_CLEAR(op_count_order_free)
	struct op_count_order order = { .layout = &op_count_text_layout };

	OP_TRY(op_options_read(words, take_option, &order));
	order.request.command = poptGetArgs(words);
	OP_TRY(check_targets(&order));
	if (!order.request.events.count)
		OP_TRY(choose_events(&order));
	return op_count_order_run(&order, status);
}

const struct op_command op_count_command = {
	.name = "count",
	.summary = "count the events of a command, running processes or the system",
	.operands = "[OPTION]... [--] [COMMAND [ARGUMENT]...]",
	.examples = "  opsis count ./app input.txt\n"
		    "  opsis count -p 1234 --per-thread --interval 1\n"
		    "  opsis count -e cycles,instructions --format json -o counts.json make\n",
	.options = options,
	.options_end_at_operand = true,
	.failure_status = OP_EXIT_OWN_FAILURE,
	.run = run,
};
