/* One recording, from its start to its closed session. It takes over the process's signals. */
#ifndef OP_LIVE_RECORDER_H
#define OP_LIVE_RECORDER_H

#include "daemon/live/events.h"
#include "daemon/live/markers/notice.h"
#include "daemon/pipeline/pipeline.h"
#include "libop/base/explainer.h"
#include "libop/base/parse.h"

/* How a recording is going, or how it went. In a series, the figures are the last session's. */
struct op_recording {
	const char *events; /* their names, joined by commas */
	uint64_t wall_ns;
	uint64_t finished_sessions; /* of a series */
	int fatal_signal;	    /* that ended the command, or 0 */
	struct op_progress progress;
};

struct op_recorder_observer {
	void *context;
	/* Called a few times a second. */
	void (*show)(void *context, const struct op_recording *recording);
	/* Called before this process is suspended. */
	void (*hide)(void *context);
	struct op_explainer explainer;
	const char *last_words; /* for stderr, should this process be killed; may be NULL */
	struct op_marker_listener markers;
	/* Called once sampling has ended, before the wait for the last names; may be NULL. */
	void (*finish)(void *context);
};

/* The recorder borrows all of it. */
struct op_recorder_request {
	enum op_scope scope;
	const char *const *command; /* in other scopes it may be NULL, and only sets the length */
	op_id_vec pids;
	const char *cgroup;
	op_event_spec_vec events; /* none for the default */
	uint64_t frequency;
	uint64_t duration; /* 0 for no limit */
	uint64_t rotation; /* how long each session of a series lasts; 0 for a single session */
	uint64_t kept_sessions;
	bool call_graphs, append;
	bool separates_threads, separates_cpus; /* only noted, for OProfile's layouts */
	bool starts_paused, jit_calls, markers;
	op_runtime_set runtimes; /* to make settings for, and attach to, where that is safe */
	op_runtime_set forced_runtimes; /* and even where it may not be */
	const char *store;
	struct op_recorder_observer observer;
};

struct op_recorder;

/* Make everything ready. Until op_recorder_run() the command has not run, and no session changed.
 */
OP_MUST_CHECK struct op_error *op_recorder_open(const struct op_recorder_request *request,
						struct op_recorder **recorder);
void op_recorder_close(struct op_recorder *recorder);
OP_DEFINE_AUTO(struct op_recorder *, op_recorder_close);

/* Start the command, if any, and the sampling. If it fails, no session has changed. */
OP_MUST_CHECK struct op_error *op_recorder_start(struct op_recorder *recorder);

/* Record until the end, and close the session. After an error, what was flushed stands. */
OP_MUST_CHECK struct op_error *op_recorder_run(struct op_recorder *recorder);

const struct op_recording *op_recorder_recording(const struct op_recorder *recorder);
bool op_recorder_command_runs(const struct op_recorder *recorder);

/* Wait for the command, passing signals on, and return its status as a shell gives it; else 0. */
int op_recorder_wait(struct op_recorder *recorder);

#endif
