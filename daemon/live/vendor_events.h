/* The events of this CPU's cores, by their maker's names, from libpfm4. For one thread. */
#ifndef OP_LIVE_VENDOR_EVENTS_H
#define OP_LIVE_VENDOR_EVENTS_H

#include "daemon/live/events.h"

/* The others call it as they need to. Errors: OP_EUNSUPPORTED, without libpfm4. */
OP_MUST_CHECK struct op_error *op_vendor_load(void);

/*
 * Take the tables of `cpu_type`, which is libpfm4's name or OProfile's, in place of this CPU's.
 * Call it before the others. Errors: OP_EUSAGE, OP_EUNSUPPORTED.
 */
OP_MUST_CHECK struct op_error *op_vendor_assume(const char *cpu_type);

/* What the tables call the CPU, or NULL if they do not know it. */
const char *op_vendor_cpu(void);

/*
 * Fill in the name, codes, unit mask and modes of `event`. `masks` is "", or each mask and modifier
 * after a dot. Errors: OP_ENOTFOUND for an unknown name, OP_EUSAGE, OP_EUNSUPPORTED.
 */
OP_MUST_CHECK struct op_error *op_vendor_encode(const char *name, const char *masks,
						struct op_event_spec *event);

/* NULL if there is no such event. */
const char *op_vendor_description(const char *name);

/* An event, or one of its unit masks. The text lasts for good. */
struct op_vendor_entry {
	const char *pmu, *event;
	const char *mask; /* NULL for the event itself, which comes before its masks */
	const char *description;
	uint64_t number; /* the event's */
	bool is_default;
};
typedef OP_VEC(struct op_vendor_entry) op_vendor_entry_vec;

OP_MUST_CHECK struct op_error *op_vendor_list(op_vendor_entry_vec *entries);

#endif
