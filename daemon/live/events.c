#include "daemon/live/events.h"

#include <ctype.h>
#include <linux/perf_event.h>
#include <stdio.h>

#include "libop/base/parse.h"

#define HARDWARE(name) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##name
#define SOFTWARE(name) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##name

static const struct known_event {
	const char *names[3]; /* ours, then perf's or OProfile's */
	uint32_t type;
	uint64_t config;
	bool only_in_kernel;
} known_events[] = {
	{ { "cpu-clock" }, SOFTWARE(CPU_CLOCK) },
	{ { "task-clock" }, SOFTWARE(TASK_CLOCK) },
	{ { "page-faults", "faults" }, SOFTWARE(PAGE_FAULTS) },
	{ { "minor-faults" }, SOFTWARE(PAGE_FAULTS_MIN) },
	{ { "major-faults" }, SOFTWARE(PAGE_FAULTS_MAJ) },
	{ { "context-switches", "cs" }, SOFTWARE(CONTEXT_SWITCHES), true },
	{ { "cpu-migrations", "migrations" }, SOFTWARE(CPU_MIGRATIONS), true },
	{ { "cycles", "cpu-cycles", "CPU_CLK_UNHALTED" }, HARDWARE(CPU_CYCLES) },
	{ { "instructions", "INST_RETIRED", "RETIRED_INSTRUCTIONS" }, HARDWARE(INSTRUCTIONS) },
	{ { "cache-references", "LLC_REFS" }, HARDWARE(CACHE_REFERENCES) },
	{ { "cache-misses", "LLC_MISSES" }, HARDWARE(CACHE_MISSES) },
	{ { "branches", "branch-instructions", "BR_INST_RETIRED" }, HARDWARE(BRANCH_INSTRUCTIONS) },
	{ { "branch-misses", "BR_MISS_PRED_RETIRED" }, HARDWARE(BRANCH_MISSES) },
	{ { "bus-cycles" }, HARDWARE(BUS_CYCLES) },
	{ { "ref-cycles" }, HARDWARE(REF_CPU_CYCLES) },
	{ { "stalled-cycles-frontend" }, HARDWARE(STALLED_CYCLES_FRONTEND) },
	{ { "stalled-cycles-backend" }, HARDWARE(STALLED_CYCLES_BACKEND) },
};

static int fold(char letter)
{
	return letter == '_' ? '-' : tolower((unsigned char)letter);
}

static bool same_name(const char *a, const char *b)
{
	while (*a && fold(*a) == fold(*b)) {
		a++;
		b++;
	}
	return !*a && !*b;
}

static const struct known_event *find_event(const char *name)
{
	for (size_t i = 0; i < OP_COUNT_OF(known_events); i++)
		for (size_t j = 0; j < OP_COUNT_OF(known_events[i].names); j++)
			if (known_events[i].names[j] && same_name(name, known_events[i].names[j]))
				return &known_events[i];
	return NULL;
}

static struct op_error *unknown_event(const char *name)
{
	char list[512];
	size_t length = 0;

	for (size_t i = 0; i < OP_COUNT_OF(known_events) && length < sizeof(list); i++)
		length += (size_t)snprintf(list + length, sizeof(list) - length, "%s%s",
					   i ? ", " : "", known_events[i].names[0]);
	return op_error_remedy(op_error_new(OP_ENOTFOUND, "unknown event '%s'", name),
			       "choose from %s", list);
}

/* `fields` is what follows "NAME:". */
static struct op_error *parse_fields(char *fields, struct op_event_spec *event)
{
	enum {
		COUNT,
		UNIT_MASK,
		KERNEL,
		USER,
		FIELDS
	};
	uint64_t values[FIELDS] = { [KERNEL] = 1, [USER] = 1 };
	bool valid = true;

	if (!strcmp(fields, "u") || !strcmp(fields, "k")) {
		values[*fields == 'u' ? KERNEL : USER] = 0;
	} else {
		for (size_t i = 0; fields && valid; i++)
			valid = i < FIELDS && op_parse_number(strsep(&fields, ":"), &values[i]);
		valid &= values[COUNT] && values[COUNT] <= INT64_MAX && values[KERNEL] <= 1 &&
			 values[USER] <= 1 && (values[KERNEL] || values[USER]);
	}
	if (!valid)
		return op_error_remedy(op_error_new(OP_EUSAGE,
						    "the fields after '%s:' are not valid",
						    event->name),
				       "write NAME:COUNT[:UNITMASK[:KERNEL[:USER]]], with a COUNT "
				       "above 0, and with "
				       "KERNEL and USER 0 or 1 and not both 0");
	if (values[UNIT_MASK])
		return op_error_new(OP_EUSAGE, "the event '%s' has no unit mask but 0",
				    event->name);

	event->period = values[COUNT];
	event->user = values[USER];
	if (!values[KERNEL])
		event->kernel = OP_KERNEL_EXCLUDED;
	else if (!values[USER])
		event->kernel = OP_KERNEL_REQUIRED;
	return NULL;
}

static struct op_error *take_event(void *context, char *text)
{
	op_event_spec_vec *events = context;
	const char *name = strsep(&text, ":");
	const struct known_event *known = find_event(name);

	if (!known)
		return unknown_event(name);
	struct op_event_spec event = { .type = known->type, .config = known->config, .user = true };
	snprintf(event.name, sizeof(event.name), "%s", known->names[0]);
	if (text)
		OP_TRY(parse_fields(text, &event));
	if (known->only_in_kernel && event.kernel == OP_KERNEL_EXCLUDED)
		return op_error_new(OP_EUSAGE, "'%s' happen only in the kernel", event.name);
	if (known->only_in_kernel)
		event.kernel = OP_KERNEL_REQUIRED;
	else if (event.kernel != OP_KERNEL_IF_ALLOWED)
		snprintf(event.name, sizeof(event.name), "%s:%c", known->names[0],
			 event.user ? 'u' : 'k');

	op_vec_each(other, events) {
		if (!strcmp(other->name, event.name))
			return op_error_new(OP_EUSAGE, "the event '%s' is given twice", event.name);
	}
	if (events->count == OP_EVENTS_MAX)
		return op_error_new(OP_EUSAGE, "at most %d events can be sampled at once",
				    OP_EVENTS_MAX);
	return op_vec_push(events, event);
}

struct op_error *op_events_parse(const char *list, op_event_spec_vec *events)
{
	return op_parse_list(list, take_event, events);
}

bool op_event_is_clock(const struct op_event_spec *event)
{
	return event->type == PERF_TYPE_SOFTWARE && (event->config == PERF_COUNT_SW_CPU_CLOCK ||
						     event->config == PERF_COUNT_SW_TASK_CLOCK);
}
