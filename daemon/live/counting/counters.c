#include "daemon/live/counting/counters.h"

#include <inttypes.h>
#include <sys/ioctl.h>
#include <sys/param.h>

#include "daemon/live/perf_open.h"
#include "libop/base/file.h"

/*
 * A task's counter for one CPU is "enabled" wherever the task runs. This clock, beside it, tells
 * how long it could have counted.
 */
static const struct op_event_spec yardstick = { .name = "task-clock",
						.type = PERF_TYPE_SOFTWARE,
						.config = PERF_COUNT_SW_TASK_CLOCK,
						.user = true };

static struct op_error *keep_named_cpus(struct op_cpus *cpus, const op_range_vec *named)
{
	size_t kept = 0;

	op_vec_each(range, named) {
		uint64_t missing = range->start;

		op_vec_each(cpu, &cpus->all)
			missing += cpu->number == missing;
		if (missing < range->end)
			return op_error_remedy(
				op_error_new(OP_ENOTFOUND, "CPU %" PRIu64 " is not online",
					     missing),
				"/sys/devices/system/cpu/online lists those that are");
	}
	op_vec_each(cpu, &cpus->all) {
		if (!named->count || op_ranges_hold(named, cpu->number))
			cpus->all.at[kept++] = *cpu;
	}
	cpus->all.count = kept;
	return NULL;
}

static bool has_hardware_event(const struct op_count_request *request)
{
	op_vec_each(event, &request->events) {
		if (op_event_is_hardware(event))
			return true;
	}
	return false;
}

struct op_error *op_counters_open(struct op_counters *counters,
				  const struct op_count_request *request)
{
	struct perf_event_attr in_kernel = op_perf_dummy();

	counters->request = request;
	OP_TRY(op_cpus_read("/sys", &counters->cpus));
	bool is_hybrid = *counters->cpus.pmus && has_hardware_event(request);
	if (is_hybrid)
		op_perf_find_counters(&counters->cpus, false);
	counters->is_bound =
		is_hybrid || request->per_cpu || op_count_request_takes_whole_cpus(request);
	in_kernel.exclude_kernel = 0;
	counters->kernel_refused = !op_perf_can_open(in_kernel, -1);
	return keep_named_cpus(&counters->cpus, &request->cpus);
}

static void keep_first(struct op_counters *counters, size_t kept, size_t kept_parts)
{
	while (counters->all.count > kept)
		op_close(&counters->all.at[--counters->all.count].fd);
	counters->parts.count = kept_parts;
}

void op_counters_detach_all(struct op_counters *counters)
{
	keep_first(counters, 0, 0);
}

void op_counters_close(struct op_counters *counters)
{
	op_counters_detach_all(counters);
	op_vec_free(&counters->all);
	op_vec_free(&counters->parts);
	op_vec_free(&counters->totals);
	op_vec_free(&counters->cpus.all);
}

static struct perf_event_attr attr_for(const struct op_counters *counters,
				       const struct op_event_spec *event)
{
	const struct op_count_request *request = counters->request;
	struct perf_event_attr attr = op_perf_dummy();

	attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	attr.exclude_kernel = counters->kernel_refused;
	attr.exclude_hv = 1;
	attr.inherit = !op_count_request_takes_whole_cpus(request) && !request->tids.count;
	attr.enable_on_exec = request->scope == OP_SCOPE_COMMAND;
	return op_perf_attr_of(attr, event);
}

/* `cpu` is NULL for any. */
static struct op_error *open_counter(struct op_counters *counters, struct op_counter counter,
				     int target, const struct op_cpu *cpu)
{
	const struct op_count_request *request = counters->request;
	const struct op_event_spec *event =
		counter.event == OP_NONE ? &yardstick : &request->events.at[counter.event];
	struct perf_event_attr attr =
		op_perf_attr_on(attr_for(counters, event), cpu ? cpu : &(struct op_cpu){ 0 });

	OP_TRY(op_vec_reserve(&counters->all, counters->all.count + 1));
	counter.fd = op_perf_open(&attr, request->scope == OP_SCOPE_SYSTEM ? -1 : target,
				  cpu ? (int)cpu->number : -1,
				  request->scope == OP_SCOPE_CGROUP ? PERF_FLAG_PID_CGROUP : 0);
	if (counter.fd >= 0)
		return op_vec_push(&counters->all, counter);
	if (errno == ESRCH)
		return op_error_remedy(
			op_error_new(OP_ENOTFOUND, "there is no running thread %d", target),
			"'ps -eL' lists threads");
	return op_refusal_examine((struct op_refusal){
		.cause = errno,
		.event = event->name,
		.is_hardware = op_event_is_hardware(event),
		.in_kernel = !attr.exclude_kernel,
		.whole_cpus = op_count_request_takes_whole_cpus(request),
		.pid = request->scope == OP_SCOPE_PROCESSES ? (uint32_t)target : 0,
		.is_counting = true,
	});
}

/* Add the parts of `target`, unless all targets share them. They are the last ones then. */
static struct op_error *add_parts(struct op_counters *counters, int target, size_t count)
{
	const struct op_count_request *request = counters->request;
	struct op_count_part part = { OP_NONE, OP_NONE };
	OP_AUTO_FREE char *name = NULL;

	if (!request->per_thread && counters->parts.count)
		return NULL;
	if (request->per_thread) {
		part.tid = (uint32_t)target;
		if (op_succeeded(op_file_read_text(&name, "/proc/%d/comm", target)))
			snprintf(part.thread_name, sizeof(part.thread_name), "%s", name);
	}
	for (size_t i = 0; i < count; i++) {
		if (request->per_cpu)
			part.cpu = counters->cpus.all.at[i].number;
		OP_TRY(op_vec_push(&counters->parts, part));
	}
	return NULL;
}

static struct op_error *attach(struct op_counters *counters, int target)
{
	const struct op_count_request *request = counters->request;
	size_t parts = request->per_cpu ? counters->cpus.all.count : 1;
	bool needs_yardstick = counters->is_bound && has_hardware_event(request) &&
			       !op_count_request_takes_whole_cpus(request);

	OP_TRY(add_parts(counters, target, parts));
	for (size_t i = 0; i < (counters->is_bound ? counters->cpus.all.count : 1); i++) {
		const struct op_cpu *cpu = counters->is_bound ? &counters->cpus.all.at[i] : NULL;
		size_t part = counters->parts.count - parts + (request->per_cpu ? i : 0);
		struct op_counter counter = { .part = (uint32_t)part, .event = OP_NONE };

		if (needs_yardstick)
			OP_TRY(open_counter(counters, counter, target, cpu));
		for (counter.event = 0; counter.event < request->events.count; counter.event++)
			OP_TRY(open_counter(counters, counter, target, cpu));
	}
	return NULL;
}

struct op_error *op_counters_attach(struct op_counters *counters, int target)
{
	size_t before = counters->all.count, parts_before = counters->parts.count;
	struct op_error *error = attach(counters, target);

	if (error)
		keep_first(counters, before, parts_before);
	return error;
}

void op_counters_enable(const struct op_counters *counters)
{
	op_vec_each(counter, &counters->all)
		ioctl(counter->fd, PERF_EVENT_IOC_ENABLE, 0);
}

static struct op_error *read_change(struct op_counter *counter, struct op_reading *change)
{
	struct op_reading now;

	if (read(counter->fd, &now, sizeof(now)) != sizeof(now))
		return op_error_errno("cannot read a counter");
	struct op_reading last = OP_EXCHANGE(counter->last, now);
	*change = (struct op_reading){ now.count - last.count, now.enabled_ns - last.enabled_ns,
				       now.running_ns - last.running_ns };
	return NULL;
}

struct op_error *op_counters_read(struct op_counters *counters)
{
	const op_event_spec_vec *events = &counters->request->events;
	uint64_t possible_ns = UINT64_MAX;

	counters->totals.count = 0;
	OP_TRY(op_vec_extend(&counters->totals, counters->parts.count * events->count));
	op_vec_each(counter, &counters->all) {
		struct op_reading change = { 0 };

		OP_TRY(read_change(counter, &change));
		if (counter->event == OP_NONE) {
			possible_ns = change.running_ns;
			continue;
		}
		if (!op_event_is_hardware(&events->at[counter->event]))
			change.enabled_ns = change.running_ns;
		else if (possible_ns < change.enabled_ns)
			change.enabled_ns = MAX(possible_ns, change.running_ns);
		op_total_add(&counters->totals.at[counter->part * events->count + counter->event],
			     change);
	}
	return NULL;
}
