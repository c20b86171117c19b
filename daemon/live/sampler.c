#include "config.h"

#include "daemon/live/sampler.h"

#include <elf.h>
#include <inttypes.h>
#include <sys/ioctl.h>
#include <sys/param.h>

#include "daemon/live/perf_open.h"
#include "libop/base/clock.h"
#include "libop/base/file.h"

#if defined(__x86_64__)
#define HOST_MACHINE EM_X86_64
#elif defined(__i386__)
#define HOST_MACHINE EM_386
#elif defined(__aarch64__)
#define HOST_MACHINE EM_AARCH64
#else
#define HOST_MACHINE EM_NONE
#endif

enum {
	/* Just under the kernel's limit, so that a ring full of samples has room left for mappings.
	 */
	LARGEST_WINDOW = 64000,
	SMALLEST_WINDOW = 8 << 10,
	RECORD_OVERHEAD = 512,
	LEAST_RING_SAMPLES = 8,
	SMALLEST_WANTED_RING = 512 << 10,
	LARGEST_WANTED_RING = 32 << 20,
	ALL_RINGS_LIMIT = 256 << 20,
};

/* How long a ring should last undrained, and how long it must if the window is to stay as it is. */
#define WANTED_RING_TIME (60 * OP_MILLISECOND)
#define LEAST_RING_TIME (8 * OP_MILLISECOND)

static uint64_t rate_of(const struct op_event_spec *event, uint64_t frequency)
{
	if (!event->period)
		return frequency;
	return op_event_is_clock(event) ? MAX(OP_SECOND / event->period, 1) : OP_DEFAULT_FREQUENCY;
}

static struct op_error *check_rate(uint64_t rate)
{
	long limit = op_file_read_number("/proc/sys/kernel/perf_event_max_sample_rate", LONG_MAX);

	if (rate <= (uint64_t)limit)
		return NULL;
	return op_error_remedy(op_error_new(OP_EREFUSED,
					    "cannot take %" PRIu64 " samples a second: "
					    "kernel.perf_event_max_sample_rate is %ld",
					    rate, limit),
			       "choose a lower rate with -F, or a higher COUNT");
}

static struct op_error *choose_events(struct op_sampler *sampler, const op_event_spec_vec *events)
{
	bool has_pmu = op_perf_find_counters(&sampler->cpus, true);

	op_vec_each(event, events)
		OP_TRY(op_vec_push(&sampler->events, *event));
	return events->count ? NULL
			     : op_events_parse(has_pmu ? "cycles" : "cpu-clock", &sampler->events);
}

/* A sample takes its whole window in the ring, so the window follows the ring that was granted. */
static struct op_error *size_rings(struct op_sampler *sampler, uint64_t rate, uint32_t window)
{
	uint64_t interval = MAX(OP_SECOND / rate, 1);
	size_t wanted = SMALLEST_WANTED_RING;

	while (wanted / (window + RECORD_OVERHEAD) * interval < WANTED_RING_TIME &&
	       wanted < LARGEST_WANTED_RING &&
	       2 * wanted * sampler->cpus.all.count <= ALL_RINGS_LIMIT)
		wanted *= 2;
	OP_TRY(op_rings_open(&sampler->rings, &sampler->cpus, wanted));

	for (;; window = roundup(window / 2, (uint32_t)SMALLEST_WINDOW)) {
		size_t samples = sampler->rings.size / (window + RECORD_OVERHEAD);

		sampler->stack_window = window;
		sampler->ring_time = samples * interval;
		if (window <= SMALLEST_WINDOW ||
		    (sampler->ring_time >= LEAST_RING_TIME && samples >= LEAST_RING_SAMPLES))
			return NULL;
	}
}

/* What every event has, less what this kernel lacks or this user may not do. */
static struct perf_event_attr common_attr(void)
{
	struct perf_event_attr attr = op_perf_dummy();

	attr.read_format =
		PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING | PERF_FORMAT_LOST;
	if (!op_perf_can_open(attr, -1))
		attr.read_format &= ~(uint64_t)PERF_FORMAT_LOST;
	attr.build_id = 1;
	attr.build_id = op_perf_can_open(attr, -1);
	attr.exclude_kernel = 0;
	attr.exclude_kernel = !op_perf_can_open(attr, -1);
	attr.exclude_hv = 1;
	attr.sample_id_all = 1;
	attr.sample_type = OP_PERF_COMMON_FIELDS;
	return attr;
}

static struct perf_event_attr attr_for(const struct op_sampler *sampler,
				       struct perf_event_attr attr,
				       const struct op_event_spec *event, uint64_t frequency)
{
	attr = op_perf_attr_of(attr, event);
	attr.exclude_idle = op_event_is_clock(event);
	attr.freq = !event->period;
	attr.sample_period = event->period ? event->period : frequency;
	/* Asked for its period, a software event with a fixed one samples every occurrence. */
	if (attr.freq)
		attr.sample_type |= PERF_SAMPLE_PERIOD;

	if (event == sampler->events.at)
		attr.mmap = attr.mmap2 = attr.comm = attr.comm_exec = attr.task = 1;
	else
		attr.build_id = 0;
	/* Only the registers tell which SGX enclave a sample interrupted. */
	if (sampler->stack_window || HOST_MACHINE == EM_X86_64) {
		attr.sample_type |= PERF_SAMPLE_REGS_USER;
		attr.sample_regs_user =
			op_arch_perf_mask(op_arch_for(HOST_MACHINE, sizeof(void *)));
	}
	if (!sampler->stack_window)
		return attr;

	attr.sample_type |= PERF_SAMPLE_STACK_USER;
	attr.sample_stack_user = sampler->stack_window;
	if (!attr.exclude_kernel) {
		attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
		attr.exclude_callchain_user = 1;
	}
	return attr;
}

static bool covers_whole_cpus(enum op_scope scope)
{
	return scope == OP_SCOPE_CGROUP || scope == OP_SCOPE_SYSTEM;
}

/* If nothing at all may be opened, name the fix that this scope needs, not the least there is. */
static struct op_error *check_access(enum op_scope scope)
{
	if (op_perf_can_open(op_perf_dummy(), -1))
		return NULL;
	return op_refusal_examine(
		(struct op_refusal){ .cause = errno, .whole_cpus = covers_whole_cpus(scope) });
}

struct op_error *op_sampler_open(struct op_sampler *sampler, enum op_scope scope,
				 const op_event_spec_vec *events, uint64_t frequency,
				 bool call_graphs)
{
	uint64_t total_rate = 0, highest_rate = 1;

	sampler->scope = scope;
	OP_TRY(check_access(scope));

	if (call_graphs && !op_arch_for(HOST_MACHINE, sizeof(void *)))
		return op_error_remedy(
			op_error_new(OP_EUNSUPPORTED, "cannot unwind stacks on this processor"),
			"record with --no-callgraph");
	OP_TRY(op_cpus_read("/sys", &sampler->cpus));
	OP_TRY(choose_events(sampler, events));
	op_vec_each(event, &sampler->events) {
		uint64_t rate = rate_of(event, frequency);

		if (!event->period || op_event_is_clock(event))
			OP_TRY(check_rate(rate));
		sampler->may_burst |= !op_event_is_clock(event);
		total_rate += rate;
		highest_rate = MAX(highest_rate, rate);
	}
	sampler->sample_interval = OP_SECOND / highest_rate;
	OP_TRY(size_rings(sampler, MAX(total_rate, 1), call_graphs ? LARGEST_WINDOW : 0));

	struct perf_event_attr common = common_attr();
	sampler->layout.machine = HOST_MACHINE;
	op_vec_each(event, &sampler->events)
		OP_TRY(op_vec_push(&sampler->layout.events,
				   attr_for(sampler, common, event, frequency)));
	return NULL;
}

void op_sampler_close(struct op_sampler *sampler)
{
	op_vec_each(descriptor, &sampler->descriptors)
		op_close(&descriptor->fd);
	op_vec_free(&sampler->descriptors);
	op_rings_close(&sampler->rings);
	op_perf_layout_free(&sampler->layout);
	op_vec_free(&sampler->cpus.all);
	op_vec_free(&sampler->events);
}

static struct op_error *open_descriptor(struct op_sampler *sampler, uint32_t event, size_t cpu,
					int target)
{
	enum op_scope scope = sampler->scope;
	struct perf_event_attr attr =
		op_perf_attr_on(sampler->layout.events.at[event], &sampler->cpus.all.at[cpu]);
	const struct op_ring *ring = &sampler->rings.all.at[cpu];
	bool whole_cpus = covers_whole_cpus(scope);
	uint32_t *slot;
	uint64_t stream;

	attr.inherit = !whole_cpus;
	attr.enable_on_exec = scope == OP_SCOPE_COMMAND;
	OP_AUTO_CLOSE int fd =
		op_perf_open(&attr, scope == OP_SCOPE_SYSTEM ? -1 : target, (int)ring->cpu,
			     scope == OP_SCOPE_CGROUP ? PERF_FLAG_PID_CGROUP : 0);
	if (fd < 0 && errno == ESRCH && scope == OP_SCOPE_PROCESSES)
		return NULL;
	if (fd < 0) {
		struct op_refusal refusal = {
			.cause = errno,
			.event = sampler->events.at[event].name,
			.is_hardware = op_event_is_hardware(&sampler->events.at[event]),
			.in_kernel = !attr.exclude_kernel,
			.whole_cpus = whole_cpus,
			.pid = scope == OP_SCOPE_PROCESSES ? (uint32_t)target : 0,
		};

		return op_refusal_examine(refusal);
	}
	if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd) || ioctl(fd, PERF_EVENT_IOC_ID, &stream))
		return op_error_errno("cannot connect an event to its buffer");
	OP_TRY(op_index_map_slot(&sampler->layout.streams, stream, event, &slot));
	OP_TRY(op_vec_extend(&sampler->descriptors, sampler->descriptors.count + 1));
	*op_vec_last(&sampler->descriptors) =
		(struct op_sampler_descriptor){ OP_TAKE_FD(fd), event };
	return NULL;
}

/* An inherited event cannot be mapped unless it is bound to a CPU. */
struct op_error *op_sampler_attach(struct op_sampler *sampler, int target)
{
	for (uint32_t event = 0; event < sampler->events.count; event++)
		for (size_t cpu = 0; cpu < sampler->cpus.all.count; cpu++)
			OP_TRY(open_descriptor(sampler, event, cpu, target));
	return NULL;
}

void op_sampler_set_enabled(const struct op_sampler *sampler, bool enabled)
{
	op_vec_each(descriptor, &sampler->descriptors)
		ioctl(descriptor->fd, enabled ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

struct op_sampling op_sampler_describe(const struct op_sampler *sampler, uint32_t event)
{
	const struct perf_event_attr *attr = &sampler->layout.events.at[event];

	return (struct op_sampling){
		.id = OP_NONE,
		.frequency = attr->freq ? attr->sample_freq : 0,
		.period = attr->freq ? 0 : attr->sample_period,
		.user = !attr->exclude_user,
		.kernel = !attr->exclude_kernel,
		.kernel_refused = attr->exclude_kernel &&
				  sampler->events.at[event].kernel == OP_KERNEL_IF_ALLOWED,
		.pmus = op_event_is_hardware(&sampler->events.at[event]) ? sampler->cpus.pmus : "",
		.unit_mask = sampler->events.at[event].unit_mask,
	};
}

struct op_event_totals op_sampler_totals(const struct op_sampler *sampler, uint32_t event)
{
	struct op_event_totals totals = { 0 };

	op_vec_each(descriptor, &sampler->descriptors) {
		struct {
			uint64_t count, enabled_ns, running_ns, lost;
		} values = { 0 };

		if (descriptor->event != event || read(descriptor->fd, &values, sizeof(values)) < 0)
			continue;
		totals.enabled_ns += values.enabled_ns;
		totals.running_ns += values.running_ns;
		totals.lost += values.lost;
	}
	/* A task's event for one CPU counts as enabled whichever CPU the task runs on. */
	if (!covers_whole_cpus(sampler->scope))
		totals.enabled_ns /= sampler->cpus.all.count;
	/* Only hardware events share counters; a slight difference is from enabling CPUs in turn.
	 */
	if (!op_event_is_hardware(&sampler->events.at[event]) ||
	    totals.enabled_ns < totals.running_ns + totals.running_ns / 100)
		totals.enabled_ns = totals.running_ns;
	return totals;
}
