/* The events that can be sampled, as users name them. */
#ifndef OP_LIVE_EVENTS_H
#define OP_LIVE_EVENTS_H

#include <stdbool.h>

#include "libop/base/vec.h"

enum {
	OP_DEFAULT_FREQUENCY = 1000,
	OP_EVENTS_MAX = 16
};

enum op_kernel_mode {
	OP_KERNEL_IF_ALLOWED,
	OP_KERNEL_REQUIRED,
	OP_KERNEL_EXCLUDED,
};

struct op_event_spec {
	char name[48]; /* the generic name, with ":u" or ":k" if it is confined to one mode */
	uint32_t type; /* of perf_event_attr */
	uint64_t config;
	uint64_t period; /* events between samples, or 0 to sample at the recording's frequency */
	bool user;
	enum op_kernel_mode kernel;
};
typedef OP_VEC(struct op_event_spec) op_event_spec_vec;

/*
 * Append a comma-separated list of NAME[:u|:k] and NAME:COUNT[:UNITMASK[:KERNEL[:USER]]].
 * Errors: OP_ENOTFOUND for an unknown name, else OP_EUSAGE.
 */
OP_MUST_CHECK struct op_error *op_events_parse(const char *list, op_event_spec_vec *events);

/* Whether it counts nanoseconds. */
bool op_event_is_clock(const struct op_event_spec *event);

#endif
