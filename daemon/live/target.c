#include "daemon/live/target.h"

#include <fcntl.h>
#include <sys/syscall.h>

#include "daemon/live/cgroup.h"

/* Threads born after the last of these have almost surely inherited the events. */
enum {
	ATTACH_ROUNDS = 4
};

/* With no descriptor to spare, /proc looks empty. */
static struct op_error *no_such_process(uint32_t pid)
{
	OP_AUTO_CLOSE int spare = open("/", O_PATH | O_CLOEXEC);

	if (spare < 0 && errno == EMFILE)
		return op_error_remedy(op_error_errno("cannot look for process %u", pid),
				       "raise the limit with 'ulimit -n'");
	return op_error_remedy(op_error_new(OP_ENOTFOUND, "there is no running process %u", pid),
			       "find its number with 'pgrep NAME' or 'ps'");
}

struct op_error *op_target_watch(struct op_target *target, uint32_t named)
{
	struct op_watched_process process = { .pid = op_procfs_process_of(named) };

	op_vec_each(other, &target->watched) {
		if (other->pid == process.pid)
			return NULL;
	}
	if (!process.pid)
		return no_such_process(named);
	OP_AUTO_CLOSE int exit_fd = (int)syscall(SYS_pidfd_open, process.pid, 0);
	if (exit_fd < 0)
		return errno == ESRCH ? no_such_process(named)
				      : op_error_errno("cannot watch process %u", named);
	OP_TRY(op_vec_push(&target->watched, process));
	op_vec_last(&target->watched)->exit_fd = OP_TAKE_FD(exit_fd);
	return NULL;
}

static struct op_error *attach_threads(struct op_sampler *sampler, const op_id_vec *tids,
				       struct op_index_map *attached)
{
	op_vec_each(tid, tids) {
		uint32_t *done;

		OP_TRY(op_index_map_slot(attached, *tid, false, &done));
		if (!OP_EXCHANGE(*done, true))
			OP_TRY(op_sampler_attach(sampler, (int)*tid));
	}
	return NULL;
}

static struct op_error *attach_member(struct op_target *target, struct op_sampler *sampler,
				      size_t member, struct op_index_map *attached)
{
	OP_AUTO_VEC op_id_vec tids = { 0 };

	OP_TRY(op_procfs_threads(target->members.at[member], &tids));
	struct op_error *error = attach_threads(sampler, &tids, attached);
	/* A descendant may have become another user. That need not stop us recording the rest. */
	if (error && error->code == OP_EREFUSED && member >= target->watched.count)
		op_error_free(OP_TAKE(error));
	return error;
}

/* Inheritance skips the threads that exist, so attach to each, and look again for new ones. */
static struct op_error *attach_processes(struct op_target *target, struct op_sampler *sampler)
{
	OP_AUTO_CLEAR(op_index_map_free) struct op_index_map attached = { 0 };

	for (unsigned round = 0; round < ATTACH_ROUNDS; round++) {
		size_t known = op_map_count(&attached);

		target->members.count = 0;
		op_vec_each(process, &target->watched)
			OP_TRY(op_vec_push(&target->members, process->pid));
		OP_TRY(op_procfs_add_descendants(&target->members));
		for (size_t i = 0; i < target->members.count; i++) {
			size_t descriptors = sampler->descriptors.count;

			OP_TRY(attach_member(target, sampler, i, &attached));
			if (!round && i < target->watched.count &&
			    sampler->descriptors.count == descriptors)
				return no_such_process(target->members.at[i]);
		}
		if (op_map_count(&attached) == known)
			break;
		target->may_overlap = round > 0;
	}
	return NULL;
}

struct op_error *op_target_attach(struct op_target *target, const op_id_vec *pids,
				  const char *cgroup, struct op_sampler *sampler)
{
	target->scope = sampler->scope;
	target->cgroup = -1;
	switch (target->scope) {
	case OP_SCOPE_COMMAND:
		OP_TRY(op_vec_push(&target->watched,
				   (struct op_watched_process){ pids->at[0], -1 }));
		return op_sampler_attach(sampler, (int)pids->at[0]);
	case OP_SCOPE_PROCESSES:
		op_vec_each(pid, pids)
			OP_TRY(op_target_watch(target, *pid));
		return attach_processes(target, sampler);
	case OP_SCOPE_CGROUP:
		OP_TRY(op_cgroup_open(cgroup, &target->cgroup));
		return op_sampler_attach(sampler, target->cgroup);
	default:
		return op_sampler_attach(sampler, -1);
	}
}

void op_target_close(struct op_target *target)
{
	if (target->scope == OP_SCOPE_CGROUP)
		op_close(&target->cgroup);
	op_vec_each(process, &target->watched)
		op_close(&process->exit_fd);
	op_vec_free(&target->watched);
	op_vec_free(&target->members);
	op_stream_map_free(&target->first_streams);
}

struct op_error *op_target_begin(struct op_target *target, struct op_record_sink sink)
{
	if (target->scope == OP_SCOPE_CGROUP)
		OP_TRY(op_cgroup_processes(target->cgroup, &target->members));
	if (target->scope == OP_SCOPE_SYSTEM)
		OP_TRY(op_procfs_processes(&target->members));
	op_vec_each(pid, &target->members)
		OP_TRY(op_procfs_describe(*pid, sink));

	if (target->scope == OP_SCOPE_SYSTEM)
		target->system_at_start = op_procfs_system_time();
	op_target_update_times(target);
	op_vec_each(process, &target->watched)
		process->at_start = process->latest;
	return NULL;
}

struct op_error *op_target_is_double(struct op_target *target, const struct op_sampler *sampler,
				     const struct op_record *record, bool *is_double)
{
	struct op_stream_key key = { .tid = record->tid };
	uint64_t *first;

	*is_double = false;
	if (target->may_overlap && record->kind == OP_RECORD_SAMPLE) {
		key = (struct op_stream_key){ record->tid, record->cpu, record->sample.event };
		OP_TRY(op_stream_map_slot(&target->first_streams, key, record->sample.stream,
					  &first));
		*is_double = *first != record->sample.stream;
	}
	if (target->may_overlap && record->kind == OP_RECORD_EXIT)
		op_vec_each(cpu, &sampler->cpus.all) {
			key.cpu = cpu->number;
			for (key.event = 0; key.event < sampler->events.count; key.event++)
				op_stream_map_remove(&target->first_streams, key);
		}
	return NULL;
}

void op_target_update_times(struct op_target *target)
{
	struct op_process_status status;

	op_vec_each(process, &target->watched) {
		if ((process->exit_fd >= 0 || target->scope == OP_SCOPE_COMMAND) &&
		    op_procfs_status(process->pid, &status))
			process->latest = status.used;
	}
}

static void add_difference(struct op_cpu_time *sum, struct op_cpu_time from, struct op_cpu_time to)
{
	sum->user_ns += to.user_ns - from.user_ns;
	sum->system_ns += to.system_ns - from.system_ns;
}

struct op_cpu_time op_target_cpu_time(struct op_target *target, uint64_t running_ns,
				      const struct op_cpu_time *reaped)
{
	struct op_cpu_time used = { 0 };

	if (target->scope == OP_SCOPE_SYSTEM) {
		add_difference(&used, target->system_at_start, op_procfs_system_time());
		return used;
	}
	if (reaped && target->scope == OP_SCOPE_COMMAND) {
		used = *reaped;
		/* It is less than the events saw if the command left children that it did not wait
		 * for. */
		if (used.user_ns + used.system_ns >= running_ns - running_ns / 20)
			return used;
	} else {
		op_target_update_times(target);
		op_vec_each(process, &target->watched)
			add_difference(&used, process->at_start, process->latest);
	}
	/* The events know the total, of tasks that have gone too, but not how it divides. */
	if (used.system_ns)
		used.system_ns = (uint64_t)((double)running_ns * (double)used.system_ns /
					    (double)(used.user_ns + used.system_ns));
	used.user_ns = running_ns - used.system_ns;
	return used;
}
