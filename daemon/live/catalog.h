/* The events that this machine has, found by trying them. */
#ifndef OP_LIVE_CATALOG_H
#define OP_LIVE_CATALOG_H

#include "daemon/live/events.h"

enum op_availability {
	OP_AVAILABLE,
	OP_NEEDS_PRIVILEGE,
	OP_ABSENT,
};

/* Whether this process could count `event`, on some kind of core. */
enum op_availability op_catalog_try(const struct op_event_spec *event);

/* Whether the CPU has counters that the kernel offers, and whether they can also interrupt it. */
bool op_catalog_has_counters(void);
bool op_catalog_can_sample_cycles(void);

/* What operf samples if it is not told, as NAME:COUNT:UNITMASK:KERNEL:USER. */
const char *op_catalog_operf_default(bool has_cycles, bool call_graphs);

/* An event, or a unit mask of the event before it. The text lasts for good. */
struct op_catalog_entry {
	const char *name, *oprofile_name, *description;
	const char *mask; /* NULL for an event */
	bool is_vendors, is_default_mask;
	bool needs_mask; /* then only `number` stands for it */
	enum op_availability availability;
	uint64_t number, least_period;
	uint32_t type;
	uint64_t config, config1, unit_mask;
};
typedef OP_VEC(struct op_catalog_entry) op_catalog;

/*
 * The generic events, then the vendor's if libpfm4 is there. Without `with_absent`, only those that
 * the machine has.
 */
OP_MUST_CHECK struct op_error *op_catalog_read(bool with_absent, op_catalog *catalog);

#endif
