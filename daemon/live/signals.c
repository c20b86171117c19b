#include "daemon/live/signals.h"

#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "libop/base/clock.h"
#include "libop/base/file.h"

/* A signal to a group reaches its members one by one. */
#define GROUP_DELAY (20 * OP_MILLISECOND)

static sigset_t set_of(int number)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, number);
	return set;
}

/* Answers each signal number with whether it has had that signal. */
static _Noreturn void be_witness(int socket, const char *last_words)
{
	struct timespec delay = op_ns_timespec(GROUP_DELAY);
	sigset_t all;
	char number;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	prctl(PR_SET_NAME, "signal-witness");
	op_file_close_others(socket);
	while (TEMP_FAILURE_RETRY(recv(socket, &number, 1, 0)) == 1) {
		sigset_t asked = set_of(number);
		bool seen = sigtimedwait(&asked, NULL, &delay) > 0;

		send(socket, &seen, sizeof(seen), MSG_NOSIGNAL);
	}
	if (last_words)
		op_error_free(
			op_file_write(STDERR_FILENO, "stderr", last_words, strlen(last_words)));
	_exit(0);
}

struct op_error *op_signals_open(struct op_signals *signals, const char *last_words)
{
	static const int watched[] = {
		SIGCHLD, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGTSTP
	};
	struct sigaction hangup;
	sigset_t set;
	int ends[2];

	*signals = (struct op_signals){ .fd = -1, .witness_socket = -1 };
	sigemptyset(&set);
	for (size_t i = 0; i < OP_COUNT_OF(watched); i++)
		sigaddset(&set, watched[i]);
	/* Under nohup it stays ignored. */
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler != SIG_IGN)
		sigaddset(&set, SIGHUP);
	signals->fd = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);

	/* With these blocked, a write fails instead of killing us. */
	sigaddset(&set, SIGPIPE);
	sigaddset(&set, SIGXFSZ);
	sigprocmask(SIG_BLOCK, &set, &signals->original_mask);
	/* If this was ignored, the command's status would be thrown away. */
	sigaction(SIGCHLD, &(struct sigaction){ .sa_handler = SIG_DFL },
		  &signals->original_child_action);

	if (signals->fd < 0 || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return op_error_errno("cannot watch for signals");
	OP_AUTO_CLOSE int theirs = ends[1];
	signals->witness_socket = ends[0];
	signals->witness = fork();
	if (!signals->witness)
		be_witness(theirs, last_words);
	return signals->witness < 0 ? op_error_errno("cannot start a process") : NULL;
}

void op_signals_close(struct op_signals *signals)
{
	if (signals->witness > 0) {
		kill(signals->witness, SIGKILL);
		waitpid(signals->witness, NULL, 0);
	}
	op_close(&signals->witness_socket);
	op_close(&signals->fd);
}

void op_signals_restore(const struct op_signals *signals)
{
	sigaction(SIGCHLD, &signals->original_child_action, NULL);
	sigprocmask(SIG_SETMASK, &signals->original_mask, NULL);
}

int op_signals_next(const struct op_signals *signals)
{
	struct signalfd_siginfo signal;

	return read(signals->fd, &signal, sizeof(signal)) > 0 ? (int)signal.ssi_signo : 0;
}

static bool went_to_group(const struct op_signals *signals, int number)
{
	bool seen = false;

	if (send(signals->witness_socket, &(char){ (char)number }, 1, MSG_NOSIGNAL) == 1)
		TEMP_FAILURE_RETRY(recv(signals->witness_socket, &seen, sizeof(seen), 0));
	return seen;
}

/*
 * A second Ctrl-C often means "do not clean up", so the command must not get one twice. An order
 * to end is always passed on: `pkill -f` reaches the witness too, but not the command.
 */
void op_signals_forward(const struct op_signals *signals, int number, pid_t command)
{
	if (number == SIGTERM || number == SIGHUP || !went_to_group(signals, number) ||
	    getpgid(command) != getpgrp())
		kill(command, number);
}

void op_signals_suspend(void)
{
	sigset_t stop = set_of(SIGTSTP);

	raise(SIGTSTP);
	pthread_sigmask(SIG_UNBLOCK, &stop, NULL);
	pthread_sigmask(SIG_BLOCK, &stop, NULL);
}
