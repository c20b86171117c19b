/* The perf event for Intel Processor Trace, as the kernel's description of the PMU allows it. */
#ifndef OP_MARKERS_PT_PMU_H
#define OP_MARKERS_PT_PMU_H

#include "daemon/live/perf_open.h"
#include "daemon/pipeline/record.h"
#include "pt/decode/trace_clock.h"

#define OP_PT_PMU_FOLDER "/sys/bus/event_source/devices/intel_pt"

struct op_pt_pmu {
	struct perf_event_attr attr; /* disabled */
	struct op_pt_rates rates;    /* they leave times in ticks of the time-stamp counter */
};

/* Errors: OP_EUNSUPPORTED if the processor lacks what marks need, and those of reading files. */
OP_MUST_CHECK struct op_error *op_pt_pmu_read(const char *folder, struct op_pt_pmu *pmu);

/*
 * The kernel applies a filter to the lowest mapping of its file that it overlaps or merely touches,
 * code or not. Returns the offsets `filter`, made to miss `lower`; empty if that would cost code.
 */
struct op_range op_pt_filter_past(struct op_range filter, const struct op_map_record *lower);

#endif
