#include "daemon/pipeline/regions/regions.h"

#include <sys/param.h>

#include "daemon/pipeline/generated/generated.h"
#include "daemon/pipeline/regions/trace_reader.h"
#include "daemon/pipeline/task_rows.h"

#define BEACON "/memfd:" OP_TRACE_BEACON

enum {
	TRACE_LIMIT = 256
};

/* Each agent in a process has one. */
struct trace {
	char *path;
	struct op_trace_reader reader; /* its descriptor is -1 if it is not followed */
	struct op_index_map names;     /* by name and kind, the pairing's */
	uint64_t counted_drops;
};

struct op_process_regions {
	OP_VEC(struct trace) traces;
	struct op_shared_regions shared;
	uint32_t mark_names[OP_MARK_REGIONS]; /* those that the program gave, each plus 1 */
	/* Steps whose order among threads matters, until they have been sorted. */
	OP_VEC(struct op_region_step) crossing;
};

/* An entry that waits for those of the thread's other traces. */
struct waiting {
	struct op_range time;
	struct op_live_thread *thread;
	struct trace *trace;
	const struct op_trace_entry *entry;
};
typedef OP_VEC(struct waiting) waiting_vec;

static void close_trace(struct trace *trace)
{
	free(trace->path);
	op_trace_reader_close(&trace->reader);
	op_index_map_free(&trace->names);
}

void op_process_regions_close(struct op_process_regions *regions)
{
	if (!regions)
		return;
	op_vec_each(trace, &regions->traces)
		close_trace(trace);
	op_vec_free(&regions->traces);
	op_vec_free(&regions->crossing);
	op_open_region_map_free(&regions->shared.open);
	free(regions);
}

bool op_regions_is_beacon(const char *path)
{
	return op_sources_is_beacon(path, BEACON);
}

/* A library that is loaded again starts a new one. */
static struct op_error *close_finished(struct op_process_regions *regions)
{
	struct op_error *error = NULL;
	size_t kept = 0;

	op_vec_each(trace, &regions->traces) {
		struct op_trace_reader *reader = &trace->reader;
		bool is_finished = !error && op_trace_reader_is_over(reader) &&
				   !(error = op_trace_reader_read(reader, reader->read_at));

		if (is_finished && !reader->waiting.count)
			close_trace(trace);
		else
			regions->traces.at[kept++] = *trace;
	}
	regions->traces.count = kept;
	return error;
}

static struct op_error *find_trace(struct op_tasks *tasks, struct op_live_process *process,
				   const struct op_record *record, struct trace **out)
{
	OP_AUTO_FREE char *path = op_sources_marked_path(record->text, BEACON);
	__auto_type traces = &process->regions->traces;

	OP_TRY_ALLOC(path);
	*out = NULL;
	op_vec_each(trace, traces) {
		if (!strcmp(trace->path, path))
			*out = trace;
	}
	if (*out)
		return NULL;
	OP_TRY(close_finished(process->regions));
	tasks->has_traces = true;
	tasks->pairing.lost += traces->count >= TRACE_LIMIT;
	if (traces->count >= TRACE_LIMIT)
		return NULL;
	OP_TRY(op_vec_reserve(traces, traces->count + 1));
	struct trace *trace = *out = &traces->at[traces->count++];
	*trace = (struct trace){ OP_TAKE(path), { -1 } };
	OP_TRY(op_generated_open_trace(tasks->generated, process, trace->path, &trace->reader.fd));
	if (trace->reader.fd >= 0 && !op_trace_reader_begin(&trace->reader, process->row.start))
		op_close(&trace->reader.fd);
	tasks->pairing.lost += trace->reader.fd < 0;
	return NULL;
}

struct op_error *op_regions_take_beacon(struct op_tasks *tasks, const struct op_record *record)
{
	uint32_t number = (uint32_t)(record->map.file_offset / OP_TRACE_BLOCK_SIZE);
	struct op_live_thread *thread;
	struct trace *trace;
	struct op_lane *lane;

	OP_TRY(op_tasks_thread(tasks, record, &thread));
	struct op_live_process *process = thread->process;
	if (!process->regions)
		OP_TRY_ALLOC(process->regions = calloc(1, sizeof(*process->regions)));
	OP_TRY(find_trace(tasks, process, record, &trace));
	if (!trace || !number)
		return NULL;
	OP_TRY(op_trace_reader_lane(&trace->reader, number, record->tid, &lane));
	lane->tid = record->tid;
	return NULL;
}

static struct op_error *take_mark(struct op_pairing *pairing, struct op_live_thread *thread,
				  uint64_t time, enum op_mark_kind kind, uint64_t value)
{
	static const char *const names[OP_MARK_KINDS] = { [OP_MARK_BYTE] = "pt:byte",
							  [OP_MARK_COUNTER] = "pt:counter",
							  [OP_MARK_WRITE] = "pt:write",
							  [OP_MARK_SLOW] = "pt:slow" };
	struct op_region_step step = { { time }, value, thread->row.id, .step = OP_STEP_INSTANT };
	const struct op_process_regions *regions = thread->process->regions;

	if (kind >= OP_MARK_LOST) {
		pairing->lost += kind == OP_MARK_LOST ? value : 1;
		return op_pairing_break(pairing, &thread->regions);
	}
	if (kind == OP_MARK_INDEX) {
		step.step = value % 2 ? OP_STEP_END : OP_STEP_BEGIN;
		step.kind = OP_REGION_MARK;
		step.value = value / 2 % OP_MARK_REGIONS;
		if (regions && regions->mark_names[step.value])
			step.name = regions->mark_names[step.value] - 1;
		else
			OP_TRY(op_pairing_mark_name(pairing, (uint32_t)step.value, &step.name));
	} else {
		step.kind = kind == OP_MARK_SLOW ? OP_REGION_MARKER : OP_REGION_COUNTER;
		OP_TRY(op_pairing_name(pairing, step.kind, names[kind], &step.name));
	}
	return op_pairing_take(pairing, &thread->regions, &step);
}

struct op_error *op_regions_take_mark(struct op_tasks *tasks, const struct op_record *record)
{
	struct op_live_thread *thread;

	OP_TRY(op_tasks_thread(tasks, record, &thread));
	OP_TRY(op_tasks_give_id(tasks, thread));
	return take_mark(&tasks->pairing, thread, record->time, record->mark.kind,
			 record->mark.value);
}

static struct op_error *name_of(struct op_pairing *pairing, struct trace *trace,
				const struct op_trace_entry *entry, uint32_t *name)
{
	uint64_t key = op_pair(entry->name, entry->kind);
	uint32_t *known = op_index_map_find(&trace->names, key);
	char text[OP_TRACE_NAME_LIMIT];

	if (known) {
		*name = *known;
		return NULL;
	}
	op_trace_reader_name(&trace->reader, entry->name, text);
	OP_TRY(op_pairing_name(pairing, entry->kind, text, name));
	return op_index_map_slot(&trace->names, key, *name, &known);
}

static struct op_error *take_entry(struct op_tasks *tasks, struct op_live_thread *thread,
				   struct trace *trace, const struct op_trace_entry *entry)
{
	struct op_region_step step = { { entry->time }, entry->value, thread->row.id, 0,
				       entry->step,	entry->kind };
	__auto_type crossing = &thread->process->regions->crossing;
	struct op_pairing *pairing = &tasks->pairing;
	char text[OP_TRACE_NAME_LIMIT];

	if (entry->step >= OP_STEPS || entry->kind >= OP_REGION_KINDS)
		return take_mark(pairing, thread, entry->time, OP_MARK_LOST, 1);
	switch (entry->step) {
	case OP_STEP_MARK:
		return take_mark(pairing, thread, entry->time, entry->kind, entry->value);
	case OP_STEP_MARK_NAME:
		OP_TRY(name_of(pairing, trace, entry, &step.name));
		thread->process->regions->mark_names[entry->value % OP_MARK_REGIONS] =
			step.name + 1;
		return NULL;
	case OP_STEP_THREAD_NAME:
		op_trace_reader_name(&trace->reader, entry->name, text);
		return *text ? op_tasks_name_thread(tasks, thread, text) : NULL;
	case OP_STEP_PAUSE:
		return op_vec_push(crossing, step);
	case OP_STEP_SHARED_BEGIN:
	case OP_STEP_SHARED_FIRST_BEGIN:
	case OP_STEP_SHARED_END:
		OP_TRY(name_of(pairing, trace, entry, &step.name));
		return op_vec_push(crossing, step);
	default:
		OP_TRY(name_of(pairing, trace, entry, &step.name));
		return op_pairing_take(pairing, &thread->regions, &step);
	}
}

static struct op_error *advance_lane(struct op_tasks *tasks, struct op_live_process *process,
				     struct trace *trace, struct op_lane *lane, uint64_t time,
				     waiting_vec *waiting)
{
	struct op_live_thread *thread = NULL;

	for (; lane->taken < lane->entries.count && lane->entries.at[lane->taken].time <= time;
	     lane->taken++) {
		const struct op_trace_entry *entry = &lane->entries.at[lane->taken];

		if (entry->time < op_pairing_origin(&tasks->pairing))
			continue;
		if (!thread && (thread = op_tasks_find_thread(tasks, process, lane->tid)))
			OP_TRY(op_tasks_give_id(tasks, thread));
		if (!thread)
			tasks->pairing.lost++;
		else if (process->regions->traces.count > 1)
			OP_TRY(op_vec_push(
				waiting,
				(struct waiting){ { entry->time }, thread, trace, entry }));
		else
			OP_TRY(take_entry(tasks, thread, trace, entry));
	}
	return NULL;
}

/* This is done for every record, and most of a process's threads may have nothing new. */
static struct op_error *advance_lanes(struct op_tasks *tasks, struct op_live_process *process,
				      struct trace *trace, uint64_t time, waiting_vec *waiting)
{
	__auto_type lanes = &trace->reader.waiting;

	for (size_t i = lanes->count; i--;) {
		if (lanes->at[i].start > time)
			continue;
		struct op_lane *lane = op_trace_reader_waiting_lane(&trace->reader, lanes->at[i]);

		OP_TRY(advance_lane(tasks, process, trace, lane, time, waiting));
		if (lane->taken < lane->entries.count)
			lanes->at[i].start = lane->entries.at[lane->taken].time;
		else
			lanes->at[i] = lanes->at[--lanes->count];
	}
	return NULL;
}

static struct op_error *take_crossing(struct op_tasks *tasks, struct op_live_process *process)
{
	struct op_process_regions *regions = process->regions;

	OP_TRY(op_ranges_sort(&regions->crossing));
	op_vec_each(step, &regions->crossing) {
		if (step->step == OP_STEP_PAUSE)
			op_tasks_pause(tasks, process, step->value, step->time.start);
		else
			OP_TRY(op_pairing_take_shared(&tasks->pairing, &regions->shared, step));
	}
	regions->crossing.count = 0;
	return NULL;
}

static struct op_error *advance(struct op_tasks *tasks, struct op_live_process *process,
				uint64_t time)
{
	const struct op_host *host = tasks->generated->sources.host;
	struct op_process_regions *regions = process->regions;
	OP_AUTO_VEC waiting_vec waiting = { 0 };

	if (!regions)
		return NULL;
	op_vec_each(trace, &regions->traces) {
		struct op_trace_reader *reader = &trace->reader;

		if (reader->fd >= 0 && reader->read_at <= time)
			OP_TRY(op_trace_reader_read(reader, host->now(host->context)));
		tasks->pairing.lost +=
			reader->dropped - OP_EXCHANGE(trace->counted_drops, reader->dropped);
		regions->shared.lost_at = MAX(regions->shared.lost_at, reader->dropped_at);
		OP_TRY(advance_lanes(tasks, process, trace, time, &waiting));
	}
	OP_TRY(op_ranges_sort(&waiting));
	op_vec_each(each, &waiting)
		OP_TRY(take_entry(tasks, each->thread, each->trace, each->entry));
	return take_crossing(tasks, process);
}

/* A forebear that only waits has no records, and may still have paused this process. */
struct op_error *op_regions_advance(struct op_tasks *tasks, uint32_t pid, uint64_t time)
{
	struct op_live_process *process =
		tasks->has_traces ? op_tasks_find_process(tasks, pid) : NULL;

	for (int i = 0; process && i < OP_GENERATIONS; i++) {
		OP_TRY(advance(tasks, process, time));
		process = op_tasks_find_process(tasks, process->parent_pid);
	}
	return NULL;
}

struct op_error *op_regions_end_thread(struct op_tasks *tasks, struct op_live_thread *thread)
{
	struct op_process_regions *regions = thread->process->regions;

	for (size_t i = 0; regions && i < regions->traces.count; i++)
		op_trace_reader_end_thread(&regions->traces.at[i].reader, thread->row.tid);
	return op_pairing_break(&tasks->pairing, &thread->regions);
}

struct op_error *op_regions_end_process(struct op_tasks *tasks, struct op_live_process *process)
{
	if (process->regions)
		OP_TRY(op_pairing_break_shared(&tasks->pairing, &process->regions->shared));
	op_process_regions_close(OP_TAKE(process->regions));
	return NULL;
}

struct op_error *op_regions_settle(struct op_tasks *tasks, uint64_t time, bool is_last)
{
	op_map_each(at, &tasks->processes) {
		OP_TRY(advance(tasks, op_map_value(&tasks->processes, at), time));
		if (is_last)
			OP_TRY(op_regions_end_process(tasks, op_map_value(&tasks->processes, at)));
	}
	op_map_each(at, &tasks->threads) {
		if (is_last)
			OP_TRY(op_regions_end_thread(tasks, op_map_value(&tasks->threads, at)));
	}
	return op_pairing_settle(&tasks->pairing);
}

struct op_error *op_regions_split(struct op_tasks *tasks, uint64_t time)
{
	OP_TRY(op_regions_settle(tasks, time, false));
	op_map_each(at, &tasks->threads) {
		op_vec_each(open, &op_map_value(&tasks->threads, at)->regions.open)
			OP_TRY(op_pairing_split(&tasks->pairing, open, time));
	}
	op_map_each(at, &tasks->processes) {
		struct op_process_regions *regions = op_map_value(&tasks->processes, at)->regions;

		if (!regions)
			continue;
		op_map_each(each, &regions->shared.open) {
			struct op_open_region *open = &op_map_value(&regions->shared.open, each);

			if (open->start > regions->shared.lost_at)
				OP_TRY(op_pairing_split(&tasks->pairing, open, time));
		}
	}
	return op_pairing_settle(&tasks->pairing);
}

static bool may_have_open_regions(const struct op_live_thread *thread)
{
	const struct op_process_regions *regions = thread->process->regions;

	return thread->regions.open.count || (regions && op_map_count(&regions->shared.open));
}

static void renew_shared(struct op_shared_regions *shared, const struct op_index_map *new_ids)
{
	op_map_each(at, &shared->open) {
		struct op_open_region *open = &op_map_value(&shared->open, at);
		const uint32_t *id = op_index_map_find(new_ids, open->thread);

		open->thread = id ? *id : OP_NONE;
	}
}

struct op_error *op_regions_renew(struct op_tasks *tasks)
{
	OP_AUTO_CLEAR(op_index_map_free) struct op_index_map new_ids = { 0 };
	uint32_t *unused;

	op_pairing_renew(&tasks->pairing, tasks->writer);
	op_map_each(at, &tasks->threads) {
		struct op_live_thread *thread = op_map_value(&tasks->threads, at);

		if (thread->former_id == OP_NONE || thread->row.end ||
		    !may_have_open_regions(thread))
			continue;
		OP_TRY(op_tasks_give_id(tasks, thread));
		OP_TRY(op_index_map_slot(&new_ids, thread->former_id, thread->row.id, &unused));
		op_vec_each(open, &thread->regions.open)
			open->thread = thread->row.id;
	}
	op_map_each(at, &tasks->processes) {
		struct op_process_regions *regions = op_map_value(&tasks->processes, at)->regions;

		if (regions)
			renew_shared(&regions->shared, &new_ids);
	}
	return NULL;
}
