/* The events that the kernel knows by the same number on every CPU. */
#ifndef OP_SESSION_GENERIC_EVENTS_H
#define OP_SESSION_GENERIC_EVENTS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct op_generic_event {
	const char *names[4]; /* ours, OProfile's, then any others */
	const char *description;
	uint32_t type; /* of perf_event_attr */
	uint64_t config;
	bool only_in_kernel;
	uint64_t unit_mask; /* that OProfile's name has by default */
};

extern const struct op_generic_event op_generic_events[];
extern const size_t op_generic_event_count;

/* By any of its names, in any case, with '_' the same as '-'. NULL if there is none. */
const struct op_generic_event *op_generic_event_named(const char *name);

#endif
