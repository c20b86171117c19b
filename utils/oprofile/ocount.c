#include <sys/param.h>

#include "daemon/live/catalog.h"
#include "libop/base/clock.h"
#include "utils/counting.h"
#include "utils/oprofile/count_layouts.h"

static const struct poptOption options[] = {
	{ "events", 'e', POPT_ARG_STRING, NULL, OP_COUNT_OPTION_EVENTS,
	  "count these, each as NAME[:UNITMASK[:KERNEL[:USER]]]", "EVENTS" },
	{ "process-list", 'p', POPT_ARG_STRING, NULL, OP_COUNT_OPTION_PIDS,
	  "count running processes and their descendants", "LIST" },
	{ "thread-list", 'r', POPT_ARG_STRING, NULL, OP_COUNT_OPTION_TIDS,
	  "count these threads alone", "LIST" },
	{ "cpu-list", 'C', POPT_ARG_STRING, NULL, OP_COUNT_OPTION_CPUS,
	  "count on these CPUs, such as 0,2-5", "LIST" },
	{ "system-wide", 's', POPT_ARG_NONE, NULL, OP_COUNT_OPTION_SYSTEM, "count on every CPU" },
	{ "separate-thread", 't', POPT_ARG_NONE, NULL, OP_COUNT_OPTION_PER_THREAD,
	  "keep the threads of -p or -r apart" },
	{ "separate-cpu", 'c', POPT_ARG_NONE, NULL, OP_COUNT_OPTION_PER_CPU,
	  "keep the CPUs of -s or -C apart" },
	{ "time-interval", 'i', POPT_ARG_STRING, NULL, 'i',
	  "print the counts of each MS milliseconds, and stop after N rounds", "MS[:N]" },
	{ "brief-format", 'b', POPT_ARG_NONE, NULL, 'b', "print comma-separated rows" },
	{ "output-file", 'f', POPT_ARG_STRING, NULL, OP_COUNT_OPTION_OUTPUT,
	  "write the counts to FILE", "FILE" },
	{ "verbose", 'V', POPT_ARG_NONE, NULL, 'V', "no effect" },
	POPT_TABLEEND,
};

static struct op_error *take_interval(struct op_count_request *request, const char *value)
{
	const uint64_t step_ms = 100, most_ms = INT64_MAX / 2 / OP_MILLISECOND;
	OP_AUTO_FREE char *copy = strdup(value);
	uint64_t ms, rounds = 0;
	char *rest = copy;

	OP_TRY_ALLOC(copy);
	if (!op_parse_number(strsep(&rest, ":"), &ms) || !ms ||
	    (rest && !op_parse_number(rest, &rounds)) ||
	    MAX(ms, step_ms) > most_ms / MAX(rounds, 1))
		return op_error_new(
			OP_EUSAGE, "--time-interval takes milliseconds, as 500 or 500:10, not '%s'",
			value);
	request->interval = MAX((ms + step_ms / 2) / step_ms, 1) * step_ms * OP_MILLISECOND;
	request->duration = rounds * request->interval;
	return NULL;
}

static struct op_error *take_option(void *context, int option, const char *value)
{
	struct op_count_order *order = context;
	struct op_count_request *request = &order->request;

	switch (option) {
	case 'i':
		return take_interval(request, value);
	case 'b':
		order->layout = &op_ocount_brief_layout;
		return NULL;
	default:
		return op_count_order_take(order, option, value);
	}
}

static struct op_error *check_targets(const struct op_count_order *order)
{
	const struct op_count_request *request = &order->request;

	if (op_count_order_targets(order) + !!request->command != 1 ||
	    (order->system_wide && request->cpus.count))
		return op_error_new(OP_EUSAGE, "give exactly one of a command, --process-list, "
					       "--thread-list, --cpu-list and --system-wide");
	if (request->per_thread && !request->pids.count && !request->tids.count)
		return op_error_new(OP_EUSAGE,
				    "--separate-thread needs --process-list or --thread-list");
	if (request->per_cpu && !order->system_wide && !request->cpus.count)
		return op_error_new(OP_EUSAGE, "--separate-cpu needs --system-wide or --cpu-list");
	return NULL;
}

static struct op_error *run(poptContext words, int *status)
{
	OP_AUTO_CLEAR(op_count_order_free)
	struct op_count_order order = { .layout = &op_ocount_long_layout };

	OP_TRY(op_options_read(words, take_option, &order));
	order.request.command = poptGetArgs(words);
	OP_TRY(check_targets(&order));
	if (!order.request.events.count)
		OP_TRY(op_events_parse_counted(op_catalog_has_counters() ? "CPU_CLK_UNHALTED"
									 : "CPU_CLOCK",
					       &order.request.events));
	return op_count_order_run(&order, status);
}

const struct op_command op_ocount_command = {
	.name = "ocount",
	.summary = "count, with OProfile's options and layouts",
	.operands = "[OPTION]... (COMMAND [ARGUMENT]... | -p LIST | -r LIST | -C LIST | -s)",
	.examples = "  ocount --events PAGE_FAULTS,TASK_CLOCK ./app input.txt\n"
		    "  ocount --brief-format --time-interval 500:10 --process-list 1234\n",
	.options = options,
	.options_end_at_operand = true,
	.is_oprofile_tool = true,
	.failure_status = OP_EXIT_OWN_FAILURE,
	.run = run,
};
