#include "daemon/pipeline/tasks.h"

#include <signal.h>
#include <stdio.h>

#include "daemon/pipeline/generated/generated.h"
#include "daemon/pipeline/regions/regions.h"
#include "daemon/pipeline/task_rows.h"
#include "libop/base/clock.h"

#define UNKNOWN_NAME "[unknown]"
#define ROLL_CALL_INTERVAL (10 * OP_SECOND)

static void set_name(char name[OP_TASK_NAME_SIZE], const char *text)
{
	snprintf(name, OP_TASK_NAME_SIZE, "%s", text);
}

struct op_live_process *op_tasks_find_process(const struct op_tasks *tasks, uint32_t pid)
{
	struct op_live_process **found = op_process_map_find(&tasks->processes, pid);

	return found ? *found : NULL;
}

static struct op_live_thread *find_thread(const struct op_tasks *tasks, uint32_t tid)
{
	struct op_live_thread **found = op_thread_map_find(&tasks->threads, tid);

	return found ? *found : NULL;
}

struct op_live_thread *op_tasks_find_thread(const struct op_tasks *tasks,
					    const struct op_live_process *process, uint32_t tid)
{
	struct op_live_thread *thread = find_thread(tasks, tid);

	return thread && thread->process == process ? thread : NULL;
}

static void release_process(struct op_live_process *process)
{
	if (!process || --process->references)
		return;
	op_process_regions_close(process->regions);
	op_process_code_close(process->code);
	op_space_clear(&process->space);
	free(process);
}

static void release_thread(struct op_live_thread *thread)
{
	if (!thread)
		return;
	release_process(thread->process);
	op_vec_free(&thread->last_reading.sites);
	op_vec_free(&thread->regions.open);
	free(thread);
}

static struct op_error *end_process(struct op_tasks *tasks, struct op_live_process *process,
				    uint64_t time, bool is_replaced)
{
	if (!process || process->row.end)
		return NULL;
	process->row.end = time;
	OP_TRY(op_regions_end_process(tasks, process));
	OP_TRY(op_generated_end(process, is_replaced));
	op_space_clear(&process->space);
	return op_tasks_rewrite_process(tasks, process);
}

static struct op_error *end_thread(struct op_tasks *tasks, struct op_live_thread *thread,
				   uint64_t time)
{
	if (!thread || thread->row.end)
		return NULL;
	thread->row.end = time;
	OP_TRY(op_regions_end_thread(tasks, thread));
	OP_TRY(op_tasks_rewrite_thread(tasks, thread));
	return --thread->process->running_threads
		       ? NULL
		       : end_process(tasks, thread->process, time, false);
}

/* It replaces any process with the record's pid. */
static struct op_error *add_process(struct op_tasks *tasks, const struct op_record *record,
				    const char *name, struct op_live_process **out)
{
	OP_AUTO_FREE struct op_live_process *process = calloc(1, sizeof(*process));
	struct op_live_process **slot;

	OP_TRY_ALLOC(process);
	set_name(process->name, name);
	process->row = (struct op_process){ .id = OP_NONE,
					    .run = tasks->run,
					    .pid = record->pid,
					    .parent = OP_NONE,
					    .name = process->name };
	process->references = 1;
	process->is_paused = tasks->is_paused;
	OP_TRY(end_process(tasks, op_tasks_find_process(tasks, record->pid), record->time, true));
	OP_TRY(op_process_map_slot(&tasks->processes, record->pid, NULL, &slot));
	*out = process;
	release_process(OP_EXCHANGE(*slot, OP_TAKE(process)));
	return NULL;
}

/* It replaces any thread with the record's tid. */
static struct op_error *add_thread(struct op_tasks *tasks, const struct op_record *record,
				   struct op_live_process *process, const char *name,
				   struct op_live_thread **out)
{
	OP_AUTO_FREE struct op_live_thread *thread = calloc(1, sizeof(*thread));
	struct op_live_thread *old = find_thread(tasks, record->tid), **slot;

	OP_TRY_ALLOC(thread);
	set_name(thread->name, name);
	thread->row = (struct op_thread){ .id = OP_NONE, .tid = record->tid, .name = thread->name };
	thread->process = process;
	process->running_threads++;

	/* It had a thread that we did not know of. */
	if (OP_EXCHANGE(process->row.end, 0))
		process->mappings_unknown = true;

	/* After an exec the task is the same, though its rows are new. */
	if (old && !old->row.end)
		thread->sampled = old->sampled;
	else
		tasks->seen++;
	OP_TRY(end_thread(tasks, old, record->time));
	OP_TRY(op_thread_map_slot(&tasks->threads, record->tid, NULL, &slot));
	process->references++;
	*out = thread;
	release_thread(OP_EXCHANGE(*slot, OP_TAKE(thread)));
	return NULL;
}

static struct op_error *get_process(struct op_tasks *tasks, const struct op_record *record,
				    struct op_live_process **process)
{
	if ((*process = op_tasks_find_process(tasks, record->pid)))
		return NULL;
	OP_TRY(add_process(tasks, record, UNKNOWN_NAME, process));
	(*process)->mappings_unknown = true;
	return NULL;
}

struct op_error *op_tasks_thread(struct op_tasks *tasks, const struct op_record *record,
				 struct op_live_thread **thread)
{
	struct op_live_process *process;

	OP_TRY(get_process(tasks, record, &process));
	*thread = find_thread(tasks, record->tid);
	if (*thread && (*thread)->process == process)
		return NULL;
	return add_thread(tasks, record, process, process->name, thread);
}

static struct op_error *fork_process(struct op_tasks *tasks, const struct op_record *record,
				     const char *name, struct op_live_process **out)
{
	struct op_live_process *parent = op_tasks_find_process(tasks, record->parent.pid);

	OP_TRY(add_process(tasks, record, name, out));
	struct op_live_process *child = *out;
	child->row.start = record->time;
	child->mappings_unknown = !parent || parent->mappings_unknown;
	if (!parent)
		return NULL;
	OP_TRY(op_tasks_store_process(tasks, parent));
	child->parent_pid = parent->row.pid;
	child->may_be_other_program = parent->may_be_other_program;
	child->needs_doubting = parent->needs_doubting;
	child->is_paused = parent->is_paused;
	child->row.parent = parent->row.id;
	child->row.program = parent->row.program;
	OP_TRY(op_space_copy(&child->space, &parent->space));
	return op_generated_fork(tasks->generated, child, parent);
}

static struct op_error *follow_fork(struct op_tasks *tasks, const struct op_record *record)
{
	const struct op_live_thread *forker = find_thread(tasks, record->parent.tid);
	const char *name = forker ? forker->name : UNKNOWN_NAME;
	struct op_live_process *process;
	struct op_live_thread *thread;

	if (record->pid == record->parent.pid)
		OP_TRY(get_process(tasks, record, &process));
	else
		OP_TRY(fork_process(tasks, record, name, &process));
	OP_TRY(add_thread(tasks, record, process, name, &thread));
	thread->row.start = record->time;
	return NULL;
}

static struct op_error *follow_exec(struct op_tasks *tasks, const struct op_record *record)
{
	struct op_live_process *process = op_tasks_find_process(tasks, record->pid);
	uint32_t parent = process ? process->row.parent : OP_NONE;
	uint32_t parent_pid = process ? process->parent_pid : 0;
	bool is_paused = process ? process->is_paused : tasks->is_paused;
	struct op_live_thread *thread;

	OP_TRY(add_process(tasks, record, record->text, &process));
	OP_TRY(add_thread(tasks, record, process, record->text, &thread));
	process->row.parent = parent;
	process->parent_pid = parent_pid;
	process->is_paused = is_paused;
	process->row.start = thread->row.start = record->time;
	process->in_exec = process->has_exec = true;
	return op_generated_exec(tasks->generated, process);
}

static struct op_error *follow_rename(struct op_tasks *tasks, const struct op_record *record)
{
	struct op_live_thread *thread;

	OP_TRY(op_tasks_thread(tasks, record, &thread));
	if (!strcmp(thread->name, record->text))
		return NULL;
	set_name(thread->name, record->text);
	if (record->tid == record->pid) {
		set_name(thread->process->name, record->text);
		OP_TRY(op_tasks_rewrite_process(tasks, thread->process));
	}
	return op_tasks_rewrite_thread(tasks, thread);
}

static struct op_error *follow_found(struct op_tasks *tasks, const struct op_record *record)
{
	struct op_live_process *process = op_tasks_find_process(tasks, record->pid);
	struct op_live_process *parent = op_tasks_find_process(tasks, record->parent.pid);

	/* Under another name it may be another program, after an exec that was not seen. */
	if (!process || process->row.end ||
	    (strcmp(process->name, record->text) != 0 && strcmp(process->name, UNKNOWN_NAME) != 0))
		OP_TRY(add_process(tasks, record, record->text, &process));
	if (parent && record->parent.pid != record->pid) {
		OP_TRY(op_tasks_store_process(tasks, parent));
		process->row.parent = parent->row.id;
		process->parent_pid = parent->row.pid;
	}
	set_name(process->name, record->text);
	op_space_clear(&process->space);
	process->mappings_unknown = false;
	return op_tasks_rewrite_process(tasks, process);
}

struct op_error *op_tasks_update(struct op_tasks *tasks, const struct op_record *record)
{
	switch (record->kind) {
	case OP_RECORD_FORK:
		return follow_fork(tasks, record);
	case OP_RECORD_EXEC:
		return follow_exec(tasks, record);
	case OP_RECORD_RENAME:
	case OP_RECORD_FOUND_THREAD:
		return follow_rename(tasks, record);
	case OP_RECORD_FOUND_PROCESS:
		return follow_found(tasks, record);
	case OP_RECORD_EXIT:
		return end_thread(tasks, find_thread(tasks, record->tid), record->time);
	default:
		return NULL;
	}
}

struct op_error *op_tasks_name_thread(struct op_tasks *tasks, struct op_live_thread *thread,
				      const char *name)
{
	set_name(thread->name, name);
	return op_tasks_rewrite_thread(tasks, thread);
}

void op_tasks_pause(struct op_tasks *tasks, const struct op_live_process *root, bool pauses,
		    uint64_t time)
{
	if (!root)
		tasks->is_paused = pauses;
	op_map_each(at, &tasks->processes) {
		struct op_live_process *process = op_map_value(&tasks->processes, at);
		const struct op_live_process *forebear = process;

		for (int i = 0; root && forebear && forebear != root && i < OP_GENERATIONS; i++)
			forebear = op_tasks_find_process(tasks, forebear->parent_pid);
		if ((!root || forebear == root) && time >= process->switched_at) {
			process->is_paused = pauses;
			process->switched_at = time;
		}
	}
}

struct op_error *op_tasks_set_program(struct op_tasks *tasks, struct op_live_process *process,
				      const char *path)
{
	process->row.program = path;
	return op_tasks_rewrite_process(tasks, process);
}

void op_tasks_forget_mappings(struct op_tasks *tasks)
{
	tasks->next_roll_call = 0;
	op_map_each(at, &tasks->processes) {
		struct op_live_process *process = op_map_value(&tasks->processes, at);

		op_space_clear(&process->space);
		process->mappings_unknown = true;
		process->described_at = 0;
	}
}

uint64_t op_tasks_count_running(const struct op_tasks *tasks)
{
	uint64_t running = 0;

	op_map_each(at, &tasks->processes)
		running += op_map_value(&tasks->processes, at)->running_threads;
	return running;
}

static bool ended_before(uint64_t end, uint64_t time)
{
	return end && end < time;
}

static bool has_vanished(uint32_t pid, uint32_t tid)
{
	return tgkill((pid_t)pid, (pid_t)tid, 0) && errno == ESRCH;
}

struct op_error *op_tasks_end_vanished(struct op_tasks *tasks, uint64_t now, uint64_t settled)
{
	bool calls_roll = now >= tasks->next_roll_call;

	if (calls_roll)
		tasks->next_roll_call = now + ROLL_CALL_INTERVAL;
	op_map_each(at, &tasks->threads) {
		struct op_live_thread *thread = op_map_value(&tasks->threads, at);

		if (ended_before(thread->gone_by, settled))
			OP_TRY(end_thread(tasks, thread, thread->gone_by));
		else if (calls_roll && !thread->row.end && !thread->gone_by &&
			 has_vanished(thread->process->row.pid, thread->row.tid))
			thread->gone_by = now;
	}
	/* One that ended while it was being described may have been found with no thread. */
	op_map_each(at, &tasks->processes) {
		struct op_live_process *process = op_map_value(&tasks->processes, at);

		if (calls_roll && !process->running_threads && !process->row.end &&
		    has_vanished(process->row.pid, process->row.pid))
			OP_TRY(end_process(tasks, process, now, false));
	}
	return NULL;
}

void op_tasks_sweep(struct op_tasks *tasks, uint64_t time)
{
	op_map_each(at, &tasks->threads) {
		struct op_live_thread *thread = op_map_value(&tasks->threads, at);

		if (ended_before(thread->row.end, time) ||
		    ended_before(thread->process->row.end, time)) {
			op_thread_map_remove(&tasks->threads, thread->row.tid);
			release_thread(thread);
		}
	}
	op_map_each(at, &tasks->processes) {
		struct op_live_process *process = op_map_value(&tasks->processes, at);

		if (ended_before(process->row.end, time)) {
			op_process_map_remove(&tasks->processes, process->row.pid);
			release_process(process);
		}
	}
}

void op_tasks_free(struct op_tasks *tasks)
{
	op_map_each(at, &tasks->threads)
		release_thread(op_map_value(&tasks->threads, at));
	op_map_each(at, &tasks->processes)
		release_process(op_map_value(&tasks->processes, at));
	op_pairing_free(&tasks->pairing);
	op_thread_map_free(&tasks->threads);
	op_process_map_free(&tasks->processes);
}
