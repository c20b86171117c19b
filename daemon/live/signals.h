/* The signals that reach the recorder, which stands between the user and the command. */
#ifndef OP_LIVE_SIGNALS_H
#define OP_LIVE_SIGNALS_H

#include <signal.h>
#include <stdbool.h>

#include "libop/base/error.h"

struct op_signals {
	int fd; /* readable when one has come */
	sigset_t original_mask;
	struct sigaction original_child_action;
	/* A child that only sits in our process group, to tell which signals went to all of it. */
	pid_t witness;
	int witness_socket;
};

/*
 * Block the signals that concern a recording, for good: call it before starting threads. If this
 * process is killed, the witness writes `last_words`, unless NULL, to stderr. Close it even after
 * a failure.
 */
OP_MUST_CHECK struct op_error *op_signals_open(struct op_signals *signals, const char *last_words);
void op_signals_close(struct op_signals *signals);

/* In a child: put back what this process started with. */
void op_signals_restore(const struct op_signals *signals);

/* The next signal, or 0. */
int op_signals_next(const struct op_signals *signals);

/* Pass a signal that we got on to `command`, unless it has got it too. */
void op_signals_forward(const struct op_signals *signals, int number, pid_t command);

/* Stop, as SIGTSTP would have made us. */
void op_signals_suspend(void);

#endif
