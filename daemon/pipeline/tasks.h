/* The processes and threads that are being followed. */
#ifndef OP_PIPELINE_TASKS_H
#define OP_PIPELINE_TASKS_H

#include "daemon/pipeline/record.h"
#include "daemon/pipeline/regions/pairing.h"
#include "daemon/pipeline/space.h"
#include "daemon/pipeline/unwinder/anchors.h"
#include "libop/session/writer.h"

enum {
	OP_TASK_NAME_SIZE = 64,
	OP_GENERATIONS =
		64, /* how far parents are followed: pids that were reused could make a ring */
};

struct op_live_process {
	struct op_process row; /* its id is OP_NONE until it is stored */
	char name[OP_TASK_NAME_SIZE];
	struct op_space space;
	struct op_process_code *code;	    /* NULL unless it may have generated code */
	struct op_process_regions *regions; /* NULL unless it has a trace */
	uint32_t parent_pid;
	bool is_paused;
	uint64_t switched_at;
	uint32_t running_threads, references;
	bool has_exec; /* it began with one, and not with a fork or before the recording */
	bool mappings_unknown;
	bool may_be_other_program; /* its exec may be among lost records; see doubt.h */
	bool needs_doubting;	   /* records were lost since its last sample */
	uint64_t described_at;	   /* when they were last asked for */
	bool in_exec;		   /* no sample has shown it back in user mode yet */
};

struct op_live_thread {
	struct op_thread row; /* likewise */
	char name[OP_TASK_NAME_SIZE];
	struct op_live_process *process;
	bool sampled;
	uint64_t gone_by;   /* when it was first found not to exist, or 0 */
	uint32_t former_id; /* in the session before, for op_regions_renew() */
	struct op_thread_regions regions;
	struct op_last_reading last_reading;
};

OP_MAP(op_process_map, uint64_t, struct op_live_process *);
OP_MAP(op_thread_map, uint64_t, struct op_live_thread *);

/* Set the first five, and zero the rest. */
struct op_tasks {
	struct op_writer *writer;
	struct op_generated *generated;
	uint32_t run;
	struct op_pairing pairing;
	bool is_paused; /* for processes with no known parent */
	bool has_traces;
	struct op_process_map processes;
	struct op_thread_map threads;
	uint64_t seen, sampled;
	uint64_t next_roll_call; /* when threads are next checked to exist */
};

void op_tasks_free(struct op_tasks *tasks);

/* Follow a fork, exec, rename, exit, found process or found thread. */
OP_MUST_CHECK struct op_error *op_tasks_update(struct op_tasks *tasks,
					       const struct op_record *record);

/* The record's thread. One that was never announced gets a process with unknown mappings. */
OP_MUST_CHECK struct op_error *op_tasks_thread(struct op_tasks *tasks,
					       const struct op_record *record,
					       struct op_live_thread **thread);

/* NULL if there is none. */
struct op_live_process *op_tasks_find_process(const struct op_tasks *tasks, uint32_t pid);
struct op_live_thread *op_tasks_find_thread(const struct op_tasks *tasks,
					    const struct op_live_process *process, uint32_t tid);

/* Unlike a record of a new name, this leaves the process's alone. */
OP_MUST_CHECK struct op_error *
op_tasks_name_thread(struct op_tasks *tasks, struct op_live_thread *thread, const char *name);

/* Pause or resume a process with its descendants; with NULL, all. The latest `time` counts. */
void op_tasks_pause(struct op_tasks *tasks, const struct op_live_process *root, bool pauses,
		    uint64_t time);

/* `path` must outlive the tasks. */
OP_MUST_CHECK struct op_error *
op_tasks_set_program(struct op_tasks *tasks, struct op_live_process *process, const char *path);

/* Any process may have changed its mappings, or ended, unseen. */
void op_tasks_forget_mappings(struct op_tasks *tasks);

uint64_t op_tasks_count_running(const struct op_tasks *tasks);

/*
 * For a live machine, on which the record of an exit may be lost. Now and then, look for threads
 * that no longer exist; and end those that were found so before `settled`, up to which all records
 * are in.
 */
OP_MUST_CHECK struct op_error *op_tasks_end_vanished(struct op_tasks *tasks, uint64_t now,
						     uint64_t settled);

/* Free the tasks that ended before `time`. */
void op_tasks_sweep(struct op_tasks *tasks, uint64_t time);

#endif
