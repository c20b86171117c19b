// SPDX-License-Identifier: MIT
/* The domains, strings, events and counters that the collector makes for clients. None is freed. */
#ifndef OP_ITT_HANDLES_H
#define OP_ITT_HANDLES_H

#include "libitt/ittnotify.h"
#include "libop/journal/trace.h"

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

/* All that one name can stand for. Its address tells it from every other name. */
struct op_itt_named {
	struct op_itt_named *next;
	__itt_domain domain;
	__itt_string_handle string;
	struct op_itt_counter counter;
	_Atomic uint64_t value; /* of the counter */
	_Atomic uint64_t frame; /* the key of the domain's last, until it ends; or 0 */
	_Atomic int event;
	_Atomic unsigned char mark_region;   /* plus 1 */
	struct op_itt_named *_Atomic symbol; /* of the function whose address this spells */
	_Atomic uint64_t remembered;
	char text[];
};

/* They return NULL, or 0, for NULL and when memory runs out. */
struct op_itt_named *op_itt_named(const char *text);
struct op_itt_named *op_itt_named_event(int event);
__itt_domain *op_itt_domain(const char *name);
__itt_string_handle *op_itt_string(const char *name);
int op_itt_event(const char *name, int length);

/* A client's stub makes the handles that come before it has loaded us. Each has a spare field. */
static inline struct op_itt_named *op_itt_named_by(void *const *spare, const char *text)
{
	struct op_itt_named *named = __atomic_load_n(spare, __ATOMIC_ACQUIRE);

	if (!named)
		__atomic_store_n((void **)spare, named = op_itt_named(text), __ATOMIC_RELEASE);
	return named;
}

/* Its name in the trace. */
static inline uint32_t op_itt_name(struct op_itt_named *named)
{
	return named ? op_trace_remembered_name(&named->remembered, named->text) : 0;
}

#endif
