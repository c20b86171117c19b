/* The events that can be sampled or counted, as users name them. */
#ifndef OP_LIVE_EVENTS_H
#define OP_LIVE_EVENTS_H

#include <stdbool.h>

#include "libop/base/vec.h"
#include "libop/session/event_name.h"

enum {
	OP_DEFAULT_FREQUENCY = 1000,
	OP_EVENTS_MAX = 16,
	OP_EVENT_TEXT_MAX = 200, /* of one event, as it is typed */
};

enum op_kernel_mode {
	OP_KERNEL_IF_ALLOWED,
	OP_KERNEL_REQUIRED,
	OP_KERNEL_EXCLUDED,
};

struct op_event_spec {
	/* The generic name or the vendor's NAME.MASK, with ":u" or ":k" if it keeps to one mode. */
	char name[OP_EVENT_NAME_SIZE];
	char typed[OP_EVENT_TEXT_MAX + 1];
	uint32_t type; /* of perf_event_attr */
	uint64_t config, config1, config2;
	uint64_t unit_mask; /* it is part of `config` too */
	uint64_t period; /* events between samples, or 0 to sample at the recording's frequency */
	bool user;
	enum op_kernel_mode kernel;
};
typedef OP_VEC(struct op_event_spec) op_event_spec_vec;

/*
 * Append a comma-separated list of NAME[:u|:k] and NAME:COUNT[:UNITMASK[:KERNEL[:USER]]]. A
 * vendor's name may have masks and modifiers after it, as libpfm4 writes them.
 * Errors: OP_ENOTFOUND for an unknown name, OP_EUNSUPPORTED, else OP_EUSAGE.
 */
OP_MUST_CHECK struct op_error *op_events_parse(const char *list, op_event_spec_vec *events);

/* The same for counting, where there is no COUNT. */
OP_MUST_CHECK struct op_error *op_events_parse_counted(const char *list, op_event_spec_vec *events);

/* Whether it counts nanoseconds. */
bool op_event_is_clock(const struct op_event_spec *event);

/* The kernel lengthens a shorter period to this. */
uint64_t op_event_least_period(const struct op_event_spec *event);

/* Whether it takes one of the CPU's counters. */
bool op_event_is_hardware(const struct op_event_spec *event);

/* One line on what a session's event counts, which lasts for good; NULL if it is not known here. */
const char *op_event_description(const char *name);

#endif
