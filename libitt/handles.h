// SPDX-License-Identifier: MIT
/* The domains, strings, events and counters that the collector makes for clients. None is freed. */
#ifndef OP_ITT_HANDLES_H
#define OP_ITT_HANDLES_H

#include <stdint.h>

#include "libitt/ittnotify.h"

/* A client's stub makes those that are asked for before it has loaded us, in this layout too. */
struct op_itt_counter {
	const char *name;
	void *wide_name;
	const char *domain;
	void *wide_domain;
	int type;
	long index;
	int extra1;
	void *extra2, *next;
};

/* One name always gives one handle. They return NULL, or 0, when memory runs out. */
__itt_domain *op_itt_domain(const char *name);
__itt_string_handle *op_itt_string(const char *name);
struct op_itt_counter *op_itt_counter(const char *name, int type);
int op_itt_event(const char *name, int length);

/* NULL if there is no such event. */
const char *op_itt_event_name(int event);

/* Where the counter of that name has its value, or NULL. */
_Atomic uint64_t *op_itt_counter_value(const char *name);

#endif
