#include "daemon/pipeline/task_rows.h"

#include "daemon/pipeline/generated/process_code.h"
#include "daemon/pipeline/renewal.h"

/* A time in an earlier session of the series is stored as 0. */
static uint64_t if_in_run(const struct op_tasks *tasks, uint64_t time)
{
	return tasks->pairing.series_start && time < tasks->pairing.run->start ? 0 : time;
}

static struct op_error *put_process(struct op_tasks *tasks, struct op_live_process *process)
{
	struct op_process row = process->row;

	row.start = if_in_run(tasks, row.start);
	row.end = if_in_run(tasks, row.end);
	OP_TRY(op_writer_put_process(tasks->writer, &row));
	process->row.id = row.id;
	return NULL;
}

static struct op_error *put_thread(struct op_tasks *tasks, struct op_live_thread *thread)
{
	struct op_thread row = thread->row;

	row.start = if_in_run(tasks, row.start);
	row.end = if_in_run(tasks, row.end);
	OP_TRY(op_writer_put_thread(tasks->writer, &row));
	thread->row.id = row.id;
	return NULL;
}

struct op_error *op_tasks_rewrite_process(struct op_tasks *tasks, struct op_live_process *process)
{
	return process->row.id == OP_NONE ? NULL : put_process(tasks, process);
}

struct op_error *op_tasks_rewrite_thread(struct op_tasks *tasks, struct op_live_thread *thread)
{
	return thread->row.id == OP_NONE ? NULL : put_thread(tasks, thread);
}

struct op_error *op_tasks_store_process(struct op_tasks *tasks, struct op_live_process *process)
{
	return process->row.id == OP_NONE ? put_process(tasks, process) : NULL;
}

struct op_error *op_tasks_give_id(struct op_tasks *tasks, struct op_live_thread *thread)
{
	if (thread->row.id != OP_NONE)
		return NULL;
	OP_TRY(op_tasks_store_process(tasks, thread->process));
	thread->row.process = thread->process->row.id;
	return put_thread(tasks, thread);
}

struct op_error *op_tasks_store(struct op_tasks *tasks, struct op_live_thread *thread)
{
	tasks->sampled += !OP_EXCHANGE(thread->sampled, true);
	return op_tasks_give_id(tasks, thread);
}

/* One that started later has only taken over the parent's pid. */
static struct op_error *restore_parent(struct op_tasks *tasks, struct op_live_process *process)
{
	struct op_live_process *parent =
		process->parent_pid ? op_tasks_find_process(tasks, process->parent_pid) : NULL;

	if (!parent || process->row.end || parent->row.start > process->row.start)
		return NULL;
	OP_TRY(op_tasks_store_process(tasks, parent));
	process->row.parent = parent->row.id;
	return op_tasks_rewrite_process(tasks, process);
}

struct op_error *op_tasks_renew(struct op_tasks *tasks, struct op_writer *writer, uint32_t run)
{
	tasks->writer = writer;
	tasks->run = run;
	tasks->seen = tasks->sampled = 0;
	op_map_each(at, &tasks->processes) {
		struct op_live_process *process = op_map_value(&tasks->processes, at);

		process->row.id = process->row.parent = OP_NONE;
		process->row.run = run;
		OP_TRY(op_modules_carry_text(tasks->generated->modules, &process->row.program));
	}
	op_map_each(at, &tasks->threads) {
		struct op_live_thread *thread = op_map_value(&tasks->threads, at);

		/* A process that was replaced is kept only by its threads. */
		if (thread->process != op_tasks_find_process(tasks, thread->process->row.pid))
			thread->process->row.id = thread->row.id = OP_NONE;
		thread->former_id = OP_EXCHANGE(thread->row.id, OP_NONE);
		thread->sampled = thread->row.end;
		op_vec_free(&thread->last_reading.sites);
		tasks->seen += !thread->row.end;
	}
	op_map_each(at, &tasks->processes)
		OP_TRY(restore_parent(tasks, op_map_value(&tasks->processes, at)));
	return NULL;
}
