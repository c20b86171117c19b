/* What is recorded: a command, running processes, a cgroup or the system. */
#ifndef OP_LIVE_TARGET_H
#define OP_LIVE_TARGET_H

#include "daemon/live/procfs.h"
#include "daemon/live/sampler.h"

struct op_stream_key {
	uint32_t tid, cpu, event;
};
OP_MAP(op_stream_map, struct op_stream_key, uint64_t);

struct op_watched_process {
	uint32_t pid;
	int exit_fd; /* readable once it has ended; -1 after that was seen */
	struct op_cpu_time at_start, latest;
};

struct op_target {
	enum op_scope scope;
	int cgroup;
	OP_VEC(struct op_watched_process) watched; /* the command, or those that the user named */
	op_id_vec members;			   /* those that ran before the recording began */
	struct op_cpu_time system_at_start;

	/* A thread born while we attached may have inherited events as well as got its own. */
	bool may_overlap;
	struct op_stream_map first_streams;
};

/*
 * Attach `sampler` to the command in `pids`, to the processes there and their descendants, to
 * `cgroup`, or to the system. `target` starts zeroed; close it even after a failure.
 */
OP_MUST_CHECK struct op_error *op_target_attach(struct op_target *target, const op_id_vec *pids,
						const char *cgroup, struct op_sampler *sampler);
void op_target_close(struct op_target *target);

/* Add the process of a thread to `watched`, unless it is there. Errors: OP_ENOTFOUND. */
OP_MUST_CHECK struct op_error *op_target_watch(struct op_target *target, uint32_t named);

/* Once sampling is on, describe the processes that run already, and start counting CPU time. */
OP_MUST_CHECK struct op_error *op_target_begin(struct op_target *target,
					       struct op_record_sink sink);

/* Whether `record` is a sample that another descriptor takes too. Give it every record. */
OP_MUST_CHECK struct op_error *op_target_is_double(struct op_target *target,
						   const struct op_sampler *sampler,
						   const struct op_record *record, bool *is_double);

/* Note how the processes have divided their time so far: once they are gone it cannot be asked. */
void op_target_update_times(struct op_target *target);

/*
 * The CPU time since the start. `running_ns` is how long the kernel had an event on, and `reaped`
 * is what a command that has ended used, or NULL.
 */
struct op_cpu_time op_target_cpu_time(struct op_target *target, uint64_t running_ns,
				      const struct op_cpu_time *reaped);

#endif
