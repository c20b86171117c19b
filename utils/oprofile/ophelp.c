#include <inttypes.h>
#include <linux/perf_event.h>

#include "daemon/live/run_row.h"
#include "daemon/live/vendor_events.h"
#include "utils/command.h"
#include "utils/oprofile/event_list.h"
#include "utils/output.h"

enum {
	OPTION_CALL_GRAPH = 1
};

static const struct poptOption options[] = {
	{ "cpu-type", 'c', POPT_ARG_STRING, NULL, 'c', "answer for another CPU", "NAME" },
	{ "get-cpu-type", 'r', POPT_ARG_NONE, NULL, 'r', "print the CPU's type" },
	{ "get-default-event", 'd', POPT_ARG_NONE, NULL, 'd', "print operf's default event" },
	{ "check-events", 'e', POPT_ARG_NONE, NULL, 'e', "check the events that follow" },
	{ "ignore-count", 'i', POPT_ARG_NONE, NULL, 'i', "the events that follow have no COUNT" },
	{ "callgraph", 0, POPT_ARG_STRING, NULL, OPTION_CALL_GRAPH,
	  "unless DEPTH is 0, answer for operf --callgraph", "DEPTH" },
	{ "unit-mask", 'u', POPT_ARG_NONE, NULL, 'u', "print the unit mask that an event gets" },
	{ "extra-mask", 'E', POPT_ARG_NONE, NULL, 'E',
	  "print the bits of its code above that mask" },
	{ "xml", 'X', POPT_ARG_NONE, NULL, 'X', "list the events as XML" },
	POPT_TABLEEND,
};

struct question {
	int kind; /* an option's letter, or 0 */
	bool is_other_cpu, ignores_count, call_graphs;
	op_event_spec_vec events;
	op_catalog catalog;
	struct op_output output;
};

static void question_free(struct question *question)
{
	op_vec_free(&question->events);
	op_vec_free(&question->catalog);
	op_output_abandon(&question->output);
}

static struct op_error *take_option(void *context, int option, const char *value)
{
	struct question *question = context;
	uint64_t depth;

	switch (option) {
	case 'c':
		question->is_other_cpu = true;
		return op_vendor_assume(value);
	case 'i':
		question->ignores_count = true;
		return NULL;
	case OPTION_CALL_GRAPH:
		if (!op_parse_number(value, &depth))
			return op_error_new(OP_EUSAGE, "--callgraph takes a number, not '%s'",
					    value);
		question->call_graphs = depth;
		return NULL;
	default:
		if (question->kind && question->kind != option)
			return op_error_new(OP_EUSAGE, "-%c cannot be combined with -%c",
					    question->kind, option);
		question->kind = option;
		return NULL;
	}
}

static struct op_error *answer_about_cpu(struct question *question)
{
	OP_AUTO_CLEAR(op_pool_free) struct op_pool pool = { 0 };
	struct op_run here = { .machine = "unknown", .cpu_name = op_vendor_cpu() };
	FILE *out = question->output.stream;

	if (!here.cpu_name)
		OP_TRY(op_run_describe_cpu(&pool, &here));
	if (question->kind == 'r') {
		fprintf(out, "%s\n", here.cpu_name);
		return NULL;
	}
	OP_TRY(op_catalog_read(question->is_other_cpu, &question->catalog));
	if (question->kind == 'X')
		return op_event_list_print_xml(out, here.cpu_name, &question->catalog);
	op_event_list_print(out, here.cpu_name, &question->catalog);
	return NULL;
}

/* A vendor's event comes after any generic one of its name, and has the CPU's own number. */
static struct op_error *find_event(struct question *question, const char *name,
				   const struct op_catalog_entry **found)
{
	OP_TRY(op_catalog_read(question->is_other_cpu, &question->catalog));
	*found = NULL;
	op_vec_each(entry, &question->catalog) {
		if (!entry->mask &&
		    (!strcasecmp(name, entry->name) || !strcasecmp(name, entry->oprofile_name)))
			*found = entry;
	}
	return *found ? NULL
		      : op_error_remedy(
				op_error_new(OP_ENOTFOUND, "there is no event '%s' here", name),
				"'ophelp' lists the events");
}

static struct op_error *print_number(struct question *question, const char *name)
{
	const struct op_catalog_entry *event;

	OP_TRY(find_event(question, name, &event));
	fprintf(question->output.stream, "%" PRIu64 "\n", event->number);
	return NULL;
}

static struct op_error *check_event(const struct question *question,
				    const struct op_event_spec *event)
{
	if (!question->is_other_cpu && op_catalog_try(event) == OP_ABSENT)
		return op_error_remedy(op_error_new(OP_EUNSUPPORTED,
						    "this machine has no counter for '%s'",
						    event->typed),
				       "'ophelp' lists its events");
	if (event->period && event->period < op_event_least_period(event))
		return op_error_new(OP_EUNSUPPORTED,
				    "the count of '%s' is below its minimum, %" PRIu64,
				    event->typed, op_event_least_period(event));
	return NULL;
}

static struct op_error *answer_about_events(struct question *question, const char *const *words)
{
	/* Edge detection, any thread, inversion and the counter mask, on x86. */
	const uint64_t extra_bits = 0xffa40000;
	FILE *out = question->output.stream;

	for (; *words; words++)
		OP_TRY(question->ignores_count ? op_events_parse_counted(*words, &question->events)
					       : op_events_parse(*words, &question->events));
	op_vec_each(event, &question->events)
		OP_TRY(check_event(question, event));
	if (question->kind != 'e' && question->events.count > 1)
		return op_error_new(OP_EUSAGE, "-%c takes one event", question->kind);

	op_vec_each(event, &question->events) {
		uint64_t extra = event->type == PERF_TYPE_RAW ? event->config & extra_bits : 0;

		if (question->kind == 'e')
			fprintf(out, "%td ", event - question->events.at);
		else
			fprintf(out, "%" PRIu64, question->kind == 'u' ? event->unit_mask : extra);
	}
	fputc('\n', out);
	return NULL;
}

static struct op_error *answer(struct question *question, const char *const *words)
{
	if (question->kind && strchr("euE", question->kind))
		return words ? answer_about_events(question, words)
			     : op_error_new(OP_EUSAGE, "-%c needs an event", question->kind);
	if (words && (question->kind || words[1]))
		return op_error_new(OP_EUSAGE, "'%s' is a word too many", words[!question->kind]);
	if (words)
		return print_number(question, *words);
	if (question->kind != 'd')
		return answer_about_cpu(question);
	fprintf(question->output.stream, "%s\n",
		op_catalog_operf_default(question->is_other_cpu || op_catalog_can_sample_cycles(),
					 question->call_graphs));
	return NULL;
}

static struct op_error *run(poptContext words, int *status)
{
	OP_AUTO_CLEAR(question_free) struct question question = { 0 };

	(void)status;
	OP_TRY(op_options_read(words, take_option, &question));
	OP_TRY(op_output_open(&question.output, NULL));
	OP_TRY(answer(&question, poptGetArgs(words)));
	return op_output_finish(&question.output);
}

const struct op_command op_ophelp_command = {
	.name = "ophelp",
	.summary = "list and check events, with OProfile's options and layouts",
	.operands = "[OPTION]... [EVENT]...",
	.examples = "  ophelp\n"
		    "  ophelp --check-events CPU_CLOCK:1000000 PAGE_FAULTS:100\n",
	.options = options,
	.is_oprofile_tool = true,
	.failure_status = OP_EXIT_FAILURE,
	.run = run,
};
