#include "daemon/live/repeat.h"

#include <poll.h>
#include <sys/prctl.h>

#include "daemon/live/workload.h"

/* Returns whether one of them means that no more runs are wanted. */
static bool take_signals(struct op_workload *run, const struct op_signals *signals)
{
	bool is_last = false;

	for (int number; (number = op_signals_next(signals));) {
		op_workload_take_signal(run, signals, number);
		is_last |= number == SIGINT || number == SIGQUIT || number == SIGTERM ||
			   number == SIGHUP;
	}
	return is_last;
}

/* Whoever kills opsis means the recording too. The command does not inherit this. */
static void die_with(pid_t parent)
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (getppid() != parent)
		raise(SIGKILL);
}

struct op_error *op_repeat(struct op_repetition *repetition)
{
	OP_AUTO_CLEAR(op_signals_close) struct op_signals signals = { 0 };
	pid_t self = getpid();
	bool is_last = false;

	OP_TRY(op_signals_open(&signals, NULL));
	while (repetition->made < repetition->wanted && !repetition->status && !is_last) {
		struct op_workload run = { .state = OP_WORKLOAD_RUNNING, .pid = fork() };

		if (run.pid < 0)
			return op_error_errno("cannot start a process");
		if (!run.pid) {
			die_with(self);
			op_signals_restore(&signals);
			_exit(repetition->once(repetition->context, repetition->made));
		}
		while (run.state == OP_WORKLOAD_RUNNING) {
			poll(&(struct pollfd){ signals.fd, POLLIN }, 1, -1);
			is_last |= take_signals(&run, &signals);
		}
		repetition->made++;
		repetition->status = run.exit_status;
	}
	return NULL;
}
