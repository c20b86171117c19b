#include "daemon/live/events.h"

#include <inttypes.h>
#include <linux/perf_event.h>
#include <stdio.h>

#include "daemon/live/vendor_events.h"
#include "libop/base/clock.h"
#include "libop/base/parse.h"
#include "libop/session/generic_events.h"

enum field {
	COUNT,
	UNIT_MASK,
	KERNEL,
	USER,
	FIELDS
};

/* One event's text, taken apart. */
struct parts {
	const char *name;
	char masks[OP_EVENT_NAME_SIZE]; /* those in words, and modifiers, each after a dot */
	uint64_t values[FIELDS];
};

struct parser {
	op_event_spec_vec *events;
	enum field first_field;
};

static void add_mask(struct parts *parts, const char *mask)
{
	size_t length = strlen(parts->masks);

	snprintf(parts->masks + length, sizeof(parts->masks) - length, ".%s", mask);
}

/* Numbers fill the fields in turn. A word is a mode or a mask, wherever it stands. */
static bool take_field(struct parts *parts, enum field *next, const char *text)
{
	uint64_t number;

	if (!strcasecmp(text, "u") || !strcasecmp(text, "k")) {
		parts->values[strcasecmp(text, "u") ? USER : KERNEL] = 0;
		return true;
	}
	if (!op_parse_number(text, &number)) {
		add_mask(parts, text);
		if (*next == UNIT_MASK)
			*next = KERNEL;
		return *text && !strchr("0123456789+-", *text);
	}
	if (*next == FIELDS ||
	    (*next == COUNT ? !number || number > INT64_MAX : *next != UNIT_MASK && number > 1))
		return false;
	parts->values[(*next)++] = number;
	return true;
}

static struct op_error *split(char *text, enum field first, struct parts *parts)
{
	char *rest = text + op_event_name_length(text);
	enum field next = first;
	bool valid = true;

	*parts = (struct parts){ text, .values = { [KERNEL] = 1, [USER] = 1 } };
	snprintf(parts->masks, sizeof(parts->masks), "%.*s", (int)strcspn(rest, ":"), rest);
	char *fields = strchr(rest, ':');
	*rest = '\0';
	if (fields)
		fields++;
	while (fields && valid)
		valid = take_field(parts, &next, strsep(&fields, ":"));
	if (valid && (parts->values[KERNEL] || parts->values[USER]))
		return NULL;
	return op_error_remedy(
		op_error_new(OP_EUSAGE, "the fields after '%s:' are not valid", parts->name),
		"write %s KERNEL and USER 0 or 1 and not both 0",
		first == COUNT
			? "NAME:COUNT[:UNITMASK[:KERNEL[:USER]]], with a COUNT above 0, and with"
			: "NAME[:UNITMASK[:KERNEL[:USER]]], with no COUNT, and with");
}

/* As perf writes one: "r" and a code in hexadecimal. */
static bool encode_raw(const char *name, struct op_event_spec *event)
{
	char number[OP_EVENT_NAME_SIZE];

	snprintf(number, sizeof(number), "0x%s", *name == 'r' ? name + 1 : "");
	if (!op_parse_number(number, &event->config))
		return false;
	event->type = PERF_TYPE_RAW;
	snprintf(event->name, sizeof(event->name), "r%" PRIx64, event->config);
	return true;
}

static struct op_error *encode_vendor(struct parts *parts, bool is_generic,
				      struct op_event_spec *event)
{
	char number[32];

	if (parts->values[UNIT_MASK]) {
		snprintf(number, sizeof(number), "0x%" PRIx64, parts->values[UNIT_MASK]);
		add_mask(parts, number);
	}
	struct op_error *error = op_vendor_encode(parts->name, parts->masks, event);
	if (error && error->code == OP_EUNSUPPORTED)
		return op_error_remedy(error,
				       "%s, or choose one of 'opsis events' in place of '%s%s'",
				       error->remedy, parts->name, parts->masks);
	if (!error || error->code != OP_ENOTFOUND)
		return error;
	if (!is_generic)
		return op_error_remedy(error, "'opsis events' lists this machine's");
	op_error_free(error);
	return op_error_new(OP_EUSAGE, "the event '%s' has no unit mask or modifier '%s'",
			    parts->name, parts->masks + 1);
}

static struct op_error *encode(struct parts *parts, const struct op_generic_event *generic,
			       struct op_event_spec *event)
{
	uint64_t mask = parts->values[UNIT_MASK];

	if (generic && !*parts->masks && (!mask || mask == generic->unit_mask)) {
		snprintf(event->name, sizeof(event->name), "%s", generic->names[0]);
		event->type = generic->type;
		event->config = generic->config;
		event->unit_mask = mask;
		return NULL;
	}
	if (!*parts->masks && !mask && encode_raw(parts->name, event))
		return NULL;
	return encode_vendor(parts, generic, event);
}

static struct op_error *set_modes(const struct parts *parts, bool only_in_kernel,
				  struct op_event_spec *event)
{
	bool kernel = parts->values[KERNEL] && event->kernel != OP_KERNEL_EXCLUDED;
	size_t length = strlen(event->name);

	event->user &= parts->values[USER] != 0;
	if (only_in_kernel && !kernel)
		return op_error_new(OP_EUSAGE, "'%s' happen only in the kernel", event->name);
	if (!kernel)
		event->kernel = OP_KERNEL_EXCLUDED;
	else if (only_in_kernel || !event->user)
		event->kernel = OP_KERNEL_REQUIRED;
	if (!only_in_kernel && event->kernel != OP_KERNEL_IF_ALLOWED)
		snprintf(event->name + length, sizeof(event->name) - length, ":%c",
			 kernel ? 'k' : 'u');
	return NULL;
}

static struct op_error *take_event(void *context, char *text)
{
	const struct parser *parser = context;
	struct op_event_spec event = { .user = true };
	struct parts parts;

	if (snprintf(event.typed, sizeof(event.typed), "%s", text) > OP_EVENT_TEXT_MAX)
		return op_error_new(OP_EUSAGE, "an event may have at most %d characters",
				    OP_EVENT_TEXT_MAX);
	OP_TRY(split(text, parser->first_field, &parts));
	const struct op_generic_event *generic = op_generic_event_named(parts.name);
	OP_TRY(encode(&parts, generic, &event));
	OP_TRY(set_modes(&parts, generic && generic->only_in_kernel, &event));
	event.period = parts.values[COUNT];

	op_vec_each(other, parser->events) {
		if (!strcmp(other->name, event.name))
			return op_error_new(OP_EUSAGE, "the event '%s' is given twice", event.name);
	}
	if (parser->first_field == COUNT && parser->events->count == OP_EVENTS_MAX)
		return op_error_new(OP_EUSAGE, "at most %d events can be sampled at once",
				    OP_EVENTS_MAX);
	return op_vec_push(parser->events, event);
}

struct op_error *op_events_parse(const char *list, op_event_spec_vec *events)
{
	return op_parse_list(list, take_event, &(struct parser){ events, COUNT });
}

struct op_error *op_events_parse_counted(const char *list, op_event_spec_vec *events)
{
	return op_parse_list(list, take_event, &(struct parser){ events, UNIT_MASK });
}

bool op_event_is_clock(const struct op_event_spec *event)
{
	return event->type == PERF_TYPE_SOFTWARE && (event->config == PERF_COUNT_SW_CPU_CLOCK ||
						     event->config == PERF_COUNT_SW_TASK_CLOCK);
}

uint64_t op_event_least_period(const struct op_event_spec *event)
{
	return op_event_is_clock(event) ? 10 * OP_MICROSECOND : 1;
}

bool op_event_is_hardware(const struct op_event_spec *event)
{
	return event->type != PERF_TYPE_SOFTWARE;
}

const char *op_event_description(const char *name)
{
	struct op_event_name bare = op_event_bare_name(name);
	const struct op_generic_event *generic = op_generic_event_named(bare.text);

	return generic ? generic->description : op_vendor_description(bare.text);
}
