#include "daemon/live/markers/threads.h"

#include "daemon/live/procfs.h"
#include "libop/base/clock.h"

static void disarm_all_but(struct op_traced_thread *thread, const struct op_marker_places *places)
{
	size_t kept = 0;

	op_vec_each(armed, &thread->jumps) {
		if (op_marker_places_have(places, &armed->jump)) {
			thread->jumps.at[kept++] = *armed;
		} else {
			thread->lost += op_breakpoint_lost(armed->fd);
			op_close(&armed->fd);
		}
	}
	thread->jumps.count = kept;
}

/* A thread may be killed at any time, which is no failure. */
static struct op_error *refusal(const char *place)
{
	if (errno == ESRCH)
		return NULL;
	if (errno == ENOSPC)
		return op_error_new(OP_EREFUSED, "no debug register is free for %s", place);
	return op_error_errno("cannot set a hardware breakpoint in %s", place);
}

static struct op_error *arm_jump(struct op_traced_threads *threads, uint32_t tid,
				 struct op_traced_thread *thread,
				 const struct op_marker_place *place)
{
	size_t before = thread->jumps.count;

	op_vec_each(armed, &thread->jumps)
		if (op_mark_jump_equal(&armed->jump, &place->jump))
			return NULL;
	OP_TRY(op_vec_reserve(&thread->jumps, before + threads->rings->all.count));
	op_vec_each(ring, &threads->rings->all) {
		int fd = op_breakpoint_open_mark(tid, &place->jump, ring, threads->counts_losses);

		if (fd < 0) {
			/* The marks of only some CPUs would pair up wrongly. */
			while (thread->jumps.count > before)
				op_close(&thread->jumps.at[--thread->jumps.count].fd);
			return refusal(place->path);
		}
		thread->jumps.at[thread->jumps.count++] = (struct op_armed_jump){ place->jump, fd };
	}
	thread->was_armed = true;
	op_notify(&threads->notifier, OP_MARKERS_BY_BREAKPOINT, place->path);
	return NULL;
}

static void arm_jumps(struct op_traced_threads *threads, uint32_t tid,
		      struct op_traced_thread *thread, const struct op_marker_places *places)
{
	disarm_all_but(thread, places);
	for (size_t i = 0; i < places->count; i++)
		op_notify_failure(&threads->notifier,
				  arm_jump(threads, tid, thread, &places->at[i]));
}

/* All of a process's threads change together, so that it has one way. It takes `cause`. */
static void leave_trace(struct op_traced_threads *threads, uint32_t pid, struct op_error *cause)
{
	struct op_traced_process *process = op_traced_process_map_find(&threads->processes, pid);

	op_notify_failure(&threads->notifier,
			  op_error_new(cause->code, "breakpoints replace Intel Processor Trace: %s",
				       cause->message));
	op_error_free(cause);
	if (!process)
		return;
	process->has_left_trace = true;
	op_map_each(at, &threads->all) {
		struct op_traced_thread *thread = &op_map_value(&threads->all, at);

		if (thread->pid != pid)
			continue;
		op_pt_thread_close(OP_TAKE(thread->trace), true);
		arm_jumps(threads, op_map_key(&threads->all, at), thread, &process->places);
	}
}

static struct op_error *aim_trace(struct op_traced_threads *threads, uint32_t tid,
				  struct op_traced_thread *thread,
				  const struct op_marker_places *places)
{
	if (!places->count) {
		op_pt_thread_close(OP_TAKE(thread->trace), false);
		return NULL;
	}
	if (!threads->has_pmu)
		OP_TRY(op_pt_pmu_read(OP_PT_PMU_FOLDER, &threads->pmu));
	threads->has_pmu = true;
	if (!thread->trace)
		OP_TRY(op_pt_thread_open(&threads->pmu, thread->pid, tid, &threads->relay,
					 &thread->trace));
	OP_TRY(op_pt_thread_aim(thread->trace, places));
	for (size_t i = 0; i < places->count; i++)
		op_notify(&threads->notifier, OP_MARKERS_BY_TRACE, places->at[i].path);
	return NULL;
}

static void arm(struct op_traced_threads *threads, uint32_t tid, struct op_traced_thread *thread,
		const struct op_traced_process *process)
{
	const struct op_marker_places *places = &process->places;
	struct op_error *error = NULL;

	if (threads->relay.socket < 0 || process->has_left_trace)
		arm_jumps(threads, tid, thread, places);
	else
		error = aim_trace(threads, tid, thread, places);
	if (error && error->system_errno != ESRCH)
		leave_trace(threads, thread->pid, error);
	else
		op_error_free(error);

	if (thread->loader_hook >= 0 || !places->loader_hook.value)
		return;
	thread->loader_hook = op_breakpoint_open_stop(tid, places->loader_hook);
	if (thread->loader_hook < 0)
		op_notify_failure(&threads->notifier, refusal("the dynamic loader"));
}

static void search(struct op_traced_threads *threads, uint32_t tid, struct op_marker_places *places)
{
	struct op_error *error =
		op_marker_search(&threads->search, tid, &threads->notifier, places);

	if (error && (error->system_errno == ENOENT || error->system_errno == ESRCH))
		op_error_free(error);
	else
		op_notify_failure(&threads->notifier, error);
}

static struct op_error *add(struct op_traced_threads *threads, uint32_t pid, uint32_t tid)
{
	struct op_traced_process *process;
	struct op_traced_thread *thread;

	OP_TRY(op_traced_process_map_slot(&threads->processes, pid, (struct op_traced_process){ 0 },
					  &process));
	OP_TRY(op_traced_thread_map_slot(&threads->all, tid, (struct op_traced_thread){ pid, -1 },
					 &thread));
	if (!process->threads++)
		search(threads, tid, &process->places);
	arm(threads, tid, thread, process);
	return NULL;
}

void op_traced_threads_add(struct op_traced_threads *threads, uint32_t tid)
{
	uint32_t pid =
		op_traced_thread_map_find(&threads->all, tid) ? 0 : op_procfs_process_of(tid);

	if (pid)
		op_notify_failure(&threads->notifier, add(threads, pid, tid));
}

void op_traced_threads_remove(struct op_traced_threads *threads, uint32_t tid)
{
	struct op_traced_thread *thread = op_traced_thread_map_find(&threads->all, tid);

	if (!thread)
		return;
	disarm_all_but(thread, &(struct op_marker_places){ 0 });
	op_pt_thread_close(OP_TAKE(thread->trace), false);
	op_vec_free(&thread->jumps);
	op_close(&thread->loader_hook);

	struct op_farewell farewell = { thread->pid, tid, op_now(), thread->lost };
	if (thread->was_armed && write(threads->farewells, &farewell, sizeof(farewell)) < 0)
		op_close(&threads->farewells);

	struct op_traced_process *process =
		op_traced_process_map_find(&threads->processes, thread->pid);
	if (process && !--process->threads)
		op_traced_process_map_remove(&threads->processes, thread->pid);
	op_traced_thread_map_remove(&threads->all, tid);
}

void op_traced_threads_restart(struct op_traced_threads *threads, uint32_t pid)
{
	op_map_each(at, &threads->all)
		if (op_map_value(&threads->all, at).pid == pid)
			op_traced_threads_remove(threads, op_map_key(&threads->all, at));
	op_traced_threads_add(threads, pid);
}

void op_traced_threads_update(struct op_traced_threads *threads, uint32_t tid)
{
	const struct op_traced_thread *thread = op_traced_thread_map_find(&threads->all, tid);
	struct op_traced_process *process =
		thread ? op_traced_process_map_find(&threads->processes, thread->pid) : NULL;

	if (!process)
		return;
	search(threads, tid, &process->places);
	op_map_each(at, &threads->all)
		if (op_map_value(&threads->all, at).pid == thread->pid)
			arm(threads, op_map_key(&threads->all, at),
			    &op_map_value(&threads->all, at), process);
}

void op_traced_threads_read(struct op_traced_threads *threads)
{
	op_map_each(at, &threads->all) {
		const struct op_traced_thread *thread = &op_map_value(&threads->all, at);
		struct op_error *error = thread->trace ? op_pt_thread_read(thread->trace) : NULL;

		if (error)
			leave_trace(threads, thread->pid, error);
	}
}

void op_traced_threads_free(struct op_traced_threads *threads)
{
	op_map_each(at, &threads->all)
		op_traced_threads_remove(threads, op_map_key(&threads->all, at));
	op_traced_thread_map_free(&threads->all);
	op_traced_process_map_free(&threads->processes);
	op_marker_search_free(&threads->search);
	op_index_map_free(&threads->notifier.sent);
}
