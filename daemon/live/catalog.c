#include "daemon/live/catalog.h"

#include <stdio.h>

#include "daemon/live/perf_open.h"
#include "daemon/live/vendor_events.h"
#include "libop/session/generic_events.h"

enum op_availability op_catalog_try(const struct op_event_spec *event)
{
	struct perf_event_attr attr = op_perf_attr_of(op_perf_dummy(), event);

	if (op_perf_can_open(attr, -1))
		return OP_AVAILABLE;
	return errno == EACCES || errno == EPERM ? OP_NEEDS_PRIVILEGE : OP_ABSENT;
}

static enum op_availability try_cycles(void)
{
	return op_catalog_try(&(struct op_event_spec){
		.type = PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_CPU_CYCLES, .user = true });
}

bool op_catalog_has_counters(void)
{
	return try_cycles() == OP_AVAILABLE;
}

bool op_catalog_can_sample_cycles(void)
{
	struct op_cpus cpus = { 0 };
	bool can = op_succeeded(op_cpus_read("/sys", &cpus)) && op_perf_find_counters(&cpus, true);

	op_vec_free(&cpus.all);
	return can;
}

const char *op_catalog_operf_default(bool has_cycles, bool call_graphs)
{
	if (!has_cycles)
		return "CPU_CLOCK:1000000:0:1:1";
	return call_graphs ? "CPU_CLK_UNHALTED:1500000:0:1:1" : "CPU_CLK_UNHALTED:100000:0:1:1";
}

static struct op_error *add_generic(bool with_absent, op_catalog *catalog)
{
	for (size_t i = 0; i < op_generic_event_count; i++) {
		const struct op_generic_event *event = &op_generic_events[i];
		struct op_event_spec spec = {
			.type = event->type,
			.config = event->config,
			.user = true,
			.kernel = event->only_in_kernel ? OP_KERNEL_REQUIRED : OP_KERNEL_IF_ALLOWED,
		};
		struct op_catalog_entry entry = {
			.name = event->names[0],
			.oprofile_name = event->names[1],
			.description = event->description,
			.availability = op_catalog_try(&spec),
			.number = event->config,
			.least_period = op_event_least_period(&spec),
			.type = event->type,
			.config = event->config,
		};

		if (with_absent || entry.availability != OP_ABSENT)
			OP_TRY(op_vec_push(catalog, entry));
	}
	return NULL;
}

static struct op_catalog_entry vendor_entry(const struct op_vendor_entry *listed,
					    enum op_availability availability)
{
	char name[OP_EVENT_NAME_SIZE], mask[OP_EVENT_NAME_SIZE] = "";
	struct op_event_spec spec = { 0 };

	snprintf(name, sizeof(name), "%s::%s", listed->pmu, listed->event);
	if (listed->mask)
		snprintf(mask, sizeof(mask), ".%s", listed->mask);
	bool is_whole = op_succeeded(op_vendor_encode(name, mask, &spec));
	return (struct op_catalog_entry){
		.name = listed->event,
		.oprofile_name = listed->event,
		.description = listed->description,
		.mask = listed->mask,
		.is_vendors = true,
		.is_default_mask = listed->is_default,
		.needs_mask = !is_whole,
		.availability = availability,
		.number = listed->number,
		.least_period = 1,
		.type = spec.type,
		.config = spec.config,
		.config1 = spec.config1,
		.unit_mask = spec.unit_mask,
	};
}

/* The kernel takes any code for a counter, so all that can be tried is whether there is one. */
static struct op_error *add_vendors(bool with_absent, op_catalog *catalog)
{
	enum op_availability availability = try_cycles();
	OP_AUTO_VEC op_vendor_entry_vec entries = { 0 };

	if ((availability == OP_ABSENT && !with_absent) || !op_succeeded(op_vendor_load()))
		return NULL;
	OP_TRY(op_vendor_list(&entries));
	op_vec_each(listed, &entries)
		OP_TRY(op_vec_push(catalog, vendor_entry(listed, availability)));
	return NULL;
}

struct op_error *op_catalog_read(bool with_absent, op_catalog *catalog)
{
	if (!with_absent && !op_perf_can_open(op_perf_dummy(), -1))
		return op_refusal_examine(
			(struct op_refusal){ .cause = errno, .is_counting = true });
	OP_TRY(add_generic(with_absent, catalog));
	return add_vendors(with_absent, catalog);
}
