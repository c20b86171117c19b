#include "daemon/live/markers/pt_pmu.h"

#include <string.h>

#include "libop/base/file.h"

enum {
	/* A timing packet about every 3 us. More would crowd out the marks. */
	LONGEST_MTC_PERIOD = 6,
	CONFIG_BITS = 64,
};

/* 0 if there is no such file. */
static uint32_t read_number(const char *folder, const char *name, int base)
{
	OP_AUTO_FREE char *text = NULL;

	return op_succeeded(op_file_read_text(&text, "%s/%s", folder, name))
		       ? (uint32_t)strtoul(text, NULL, base)
		       : 0;
}

static struct op_error *set_field(const char *folder, const char *name, uint64_t value,
				  struct perf_event_attr *attr)
{
	static const char prefix[] = "config:";
	OP_AUTO_FREE char *text = NULL;

	OP_TRY(op_file_read_text(&text, "%s/format/%s", folder, name));
	unsigned long lowest = strncmp(text, prefix, strlen(prefix))
				       ? CONFIG_BITS
				       : strtoul(text + strlen(prefix), NULL, 10);
	if (lowest >= CONFIG_BITS)
		return op_error_new(OP_EUNSUPPORTED, "%s/format/%s is of an unknown form", folder,
				    name);
	attr->config |= value << lowest;
	return NULL;
}

static struct op_error *read_rates(const char *folder, struct op_pt_rates *rates)
{
	uint32_t periods =
		read_number(folder, "caps/mtc_periods", 16) & ((2U << LONGEST_MTC_PERIOD) - 1);
	OP_AUTO_FREE char *ratio = NULL;
	char *colon;

	OP_TRY(op_file_read_text(&ratio, "%s/tsc_art_ratio", folder));
	*rates = (struct op_pt_rates){ .time_mult = 1 };
	rates->nominal_ratio = read_number(folder, "max_nonturbo_ratio", 10);
	rates->tsc_ticks = (uint32_t)strtoul(ratio, &colon, 10);
	rates->crystal_ticks = *colon == ':' ? (uint32_t)strtoul(colon + 1, NULL, 10) : 0;
	if (!read_number(folder, "caps/mtc", 16) || !periods || !rates->tsc_ticks ||
	    !rates->crystal_ticks)
		return op_error_new(OP_EUNSUPPORTED, "this processor's trace has no fine times");
	while (periods >>= 1)
		rates->mtc_period++;
	return NULL;
}

struct op_error *op_pt_pmu_read(const char *folder, struct op_pt_pmu *pmu)
{
	struct perf_event_attr *attr = &pmu->attr;

	/* A trace of all branches comes faster than it can be decoded. */
	if (!read_number(folder, "caps/ip_filtering", 16))
		return op_error_new(OP_EUNSUPPORTED, "this processor cannot filter its trace");
	OP_TRY(read_rates(folder, &pmu->rates));

	*attr = op_perf_dummy();
	attr->type = read_number(folder, "type", 10);
	if (attr->type < PERF_TYPE_MAX)
		return op_error_new(OP_EUNSUPPORTED, "%s/type names no PMU", folder);
	attr->config = 0;
	attr->exclude_hv = 1;
	attr->sample_period = 1;
	/* So that we learn if another tracer has the hardware. */
	attr->pinned = 1;
	/* Without the `pt` bit, branches are traced. */
	OP_TRY(set_field(folder, "tsc", 1, attr));
	OP_TRY(set_field(folder, "mtc", 1, attr));
	OP_TRY(set_field(folder, "mtc_period", pmu->rates.mtc_period, attr));
	if (read_number(folder, "caps/psb_cyc", 16))
		OP_TRY(set_field(folder, "cyc", 1, attr));
	return read_number(folder, "caps/ptwrite", 16) ? set_field(folder, "ptw", 1, attr) : NULL;
}

struct op_range op_pt_filter_past(struct op_range filter, const struct op_map_record *lower)
{
	uint64_t end = lower->file_offset + (lower->addresses.end - lower->addresses.start);

	if (filter.start > end || filter.end < lower->file_offset)
		return filter;
	/* No routine has a jump at its first byte. */
	if (filter.start == end && filter.start < filter.end)
		return (struct op_range){ filter.start + 1, filter.end };
	return (struct op_range){ 0 };
}
