/* The command that is started to be recorded. A zeroed one is none. */
#ifndef OP_LIVE_WORKLOAD_H
#define OP_LIVE_WORKLOAD_H

#include "daemon/live/procfs.h"
#include "daemon/live/signals.h"
#include "libjit/convert/settings.h"

enum op_workload_state {
	OP_WORKLOAD_NONE,
	OP_WORKLOAD_HELD,
	OP_WORKLOAD_RUNNING,
	OP_WORKLOAD_ENDED,
};

struct op_workload {
	enum op_workload_state state;
	const char *program;
	pid_t pid;
	int gate;
	/* Once it has ended, or failed to start: */
	int exit_status;  /* as a shell gives it */
	int fatal_signal; /* or 0 */
	struct op_cpu_time used;
};

/*
 * Fork it, and hold it just before its exec, so that events can be attached. It gets this process's
 * inherited descriptors, of which we keep only stderr; and its environment, with `settings`.
 * `tracer`, unless 0, is allowed to trace it.
 */
OP_MUST_CHECK struct op_error *op_workload_prepare(struct op_workload *workload,
						   const char *const *command,
						   const op_setting_vec *settings,
						   const struct op_signals *signals, pid_t tracer);

/* Let it exec. If it cannot, `exit_status` is 126 or 127. */
OP_MUST_CHECK struct op_error *op_workload_release(struct op_workload *workload);

/*
 * Act on a signal that this process got: take the command's status, suspend, or pass it on. Returns
 * true if there was no command to pass it to, which makes it an order to stop.
 */
bool op_workload_take_signal(struct op_workload *workload, const struct op_signals *signals,
			     int number);

/* End one that is still held. One that runs is left alone. */
void op_workload_close(struct op_workload *workload);

#endif
