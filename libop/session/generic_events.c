#include "libop/session/generic_events.h"

#include <ctype.h>
#include <linux/perf_event.h>

#include "libop/base/cleanup.h"

#define HARDWARE(name) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##name
#define SOFTWARE(name) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##name
#define CACHE_READ(cache, result)                                                                  \
	PERF_TYPE_HW_CACHE, (PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_OP_READ << 8 |      \
			     PERF_COUNT_HW_CACHE_RESULT_##result << 16)

// clang-format off
const struct op_generic_event op_generic_events[] = {
	{ { "cpu-clock", "CPU_CLOCK" },
	  "Software cpu-clock, nanoseconds", SOFTWARE(CPU_CLOCK) },
	{ { "task-clock", "TASK_CLOCK" },
	  "Time that a task runs, nanoseconds", SOFTWARE(TASK_CLOCK) },
	{ { "page-faults", "PAGE_FAULTS", "faults" },
	  "Page faults", SOFTWARE(PAGE_FAULTS) },
	{ { "minor-faults", "MINOR_FAULTS" },
	  "Page faults that read no disk", SOFTWARE(PAGE_FAULTS_MIN) },
	{ { "major-faults", "MAJOR_FAULTS" },
	  "Page faults that wait for a disk", SOFTWARE(PAGE_FAULTS_MAJ) },
	{ { "context-switches", "CONTEXT_SWITCHES", "cs" },
	  "Times that a task leaves its CPU", SOFTWARE(CONTEXT_SWITCHES), true },
	{ { "cpu-migrations", "CPU_MIGRATIONS", "migrations" },
	  "Moves of a task to another CPU", SOFTWARE(CPU_MIGRATIONS), true },
	{ { "cycles", "CPU_CLK_UNHALTED", "cpu-cycles" },
	  "Cycles of a CPU that is not idle", HARDWARE(CPU_CYCLES) },
	{ { "instructions", "INST_RETIRED", "RETIRED_INSTRUCTIONS" },
	  "Instructions completed", HARDWARE(INSTRUCTIONS) },
	{ { "cache-references", "LLC_REFS" },
	  "Requests to the last cache, on most CPUs", HARDWARE(CACHE_REFERENCES), .unit_mask = 0x4f },
	{ { "cache-misses", "LLC_MISSES" },
	  "Misses of the last cache, on most CPUs", HARDWARE(CACHE_MISSES), .unit_mask = 0x41 },
	{ { "branches", "BR_INST_RETIRED", "branch-instructions" },
	  "Branches completed", HARDWARE(BRANCH_INSTRUCTIONS) },
	{ { "branch-misses", "BR_MISS_PRED_RETIRED" },
	  "Branches that were predicted wrongly", HARDWARE(BRANCH_MISSES) },
	{ { "bus-cycles", "BUS_CYCLES" },
	  "Cycles of the bus", HARDWARE(BUS_CYCLES) },
	{ { "ref-cycles", "REF_CYCLES" },
	  "Cycles at a fixed rate, whatever the CPU's speed", HARDWARE(REF_CPU_CYCLES) },
	{ { "stalled-cycles-frontend", "STALLED_CYCLES_FRONTEND" },
	  "Cycles spent waiting for instructions", HARDWARE(STALLED_CYCLES_FRONTEND) },
	{ { "stalled-cycles-backend", "STALLED_CYCLES_BACKEND" },
	  "Cycles spent waiting for data or a free unit", HARDWARE(STALLED_CYCLES_BACKEND) },
	{ { "L1-dcache-loads", "L1_DCACHE_LOADS" },
	  "Reads of the first data cache", CACHE_READ(L1D, ACCESS) },
	{ { "L1-dcache-load-misses", "L1_DCACHE_LOAD_MISSES" },
	  "Reads that miss the first data cache", CACHE_READ(L1D, MISS) },
	{ { "L1-icache-load-misses", "L1_ICACHE_LOAD_MISSES" },
	  "Fetches that miss the first instruction cache", CACHE_READ(L1I, MISS) },
	{ { "LLC-loads", "LLC_LOADS" },
	  "Reads of the last cache", CACHE_READ(LL, ACCESS) },
	{ { "LLC-load-misses", "LLC_LOAD_MISSES" },
	  "Reads that miss the last cache", CACHE_READ(LL, MISS) },
	{ { "dTLB-loads", "DTLB_LOADS" },
	  "Reads that look in the data TLB", CACHE_READ(DTLB, ACCESS) },
	{ { "dTLB-load-misses", "DTLB_LOAD_MISSES" },
	  "Reads that miss the data TLB", CACHE_READ(DTLB, MISS) },
	{ { "iTLB-load-misses", "ITLB_LOAD_MISSES" },
	  "Fetches that miss the instruction TLB", CACHE_READ(ITLB, MISS) },
};
// clang-format on
const size_t op_generic_event_count = OP_COUNT_OF(op_generic_events);

static int fold(char letter)
{
	return letter == '_' ? '-' : tolower((unsigned char)letter);
}

static bool same_name(const char *a, const char *b)
{
	while (*a && fold(*a) == fold(*b)) {
		a++;
		b++;
	}
	return !*a && !*b;
}

const struct op_generic_event *op_generic_event_named(const char *name)
{
	for (size_t i = 0; i < op_generic_event_count; i++) {
		const struct op_generic_event *event = &op_generic_events[i];

		for (size_t j = 0; j < OP_COUNT_OF(event->names) && event->names[j]; j++)
			if (same_name(name, event->names[j]))
				return event;
	}
	return NULL;
}
