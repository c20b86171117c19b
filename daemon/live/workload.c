#include "daemon/live/workload.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "libop/base/clock.h"

enum {
	CANNOT_EXECUTE = 126,
	NOT_FOUND = 127,
	KILLED_BY = 128
};

/* The gate closes on exec, which is how the recorder learns that the exec worked. */
static _Noreturn void await_release(int gate, const char *const *command,
				    const struct op_signals *signals)
{
	char go;

	send(gate, "", 1, MSG_NOSIGNAL);
	if (TEMP_FAILURE_RETRY(recv(gate, &go, 1, 0)) != 1)
		_exit(NOT_FOUND);
	op_signals_restore(signals);
	execvp(command[0], (char *const *)command);

	int cause = errno;
	send(gate, &cause, sizeof(cause), MSG_NOSIGNAL);
	_exit(cause == ENOENT ? NOT_FOUND : CANNOT_EXECUTE);
}

/* They are the command's now: when it closes one, whoever is at the other end must see that. */
static void drop_inherited_descriptors(void)
{
	OP_AUTO_CLOSE int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
	OP_AUTO_VEC op_id_vec descriptors = { 0 };

	op_error_free(op_procfs_own_descriptors(&descriptors));
	op_vec_each(descriptor, &descriptors) {
		int fd = (int)*descriptor;

		if (fd != STDERR_FILENO && !fcntl(fd, F_GETFD))
			dup3(nothing, fd, O_CLOEXEC);
	}
}

struct op_error *op_workload_prepare(struct op_workload *workload, const char *const *command,
				     const op_setting_vec *settings,
				     const struct op_signals *signals, pid_t tracer)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return op_error_errno("cannot start %s", command[0]);
	OP_AUTO_CLOSE int ours = ends[0];
	OP_AUTO_CLOSE int theirs = ends[1];
	pid_t pid = fork();
	if (pid < 0)
		return op_error_errno("cannot start %s", command[0]);
	if (!pid) {
		op_close(&ours);
		/* Yama would otherwise let only an ancestor do so. */
		if (tracer)
			prctl(PR_SET_PTRACER, tracer);
		op_vec_each(setting, settings)
			setenv(setting->variable, setting->value, true);
		await_release(theirs, command, signals);
	}
	drop_inherited_descriptors();
	/* Wait until it is at the gate, and so has named its tracer. */
	op_close(&theirs);
	TEMP_FAILURE_RETRY(recv(ours, &(char){ 0 }, 1, 0));
	*workload = (struct op_workload){ OP_WORKLOAD_HELD, command[0], pid, OP_TAKE_FD(ours) };
	return NULL;
}

static uint64_t timeval_ns(struct timeval time)
{
	return (uint64_t)time.tv_sec * OP_SECOND + (uint64_t)time.tv_usec * OP_MICROSECOND;
}

static void reap(struct op_workload *workload, int options)
{
	struct rusage usage;
	int status;

	if (TEMP_FAILURE_RETRY(wait4(workload->pid, &status, options, &usage)) <= 0)
		return;
	workload->state = OP_WORKLOAD_ENDED;
	workload->fatal_signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
	workload->exit_status =
		WIFSIGNALED(status) ? KILLED_BY + WTERMSIG(status) : WEXITSTATUS(status);
	workload->used =
		(struct op_cpu_time){ timeval_ns(usage.ru_utime), timeval_ns(usage.ru_stime) };
}

struct op_error *op_workload_release(struct op_workload *workload)
{
	OP_AUTO_CLOSE int gate = OP_TAKE_FD(workload->gate);
	int cause;

	workload->state = OP_WORKLOAD_RUNNING;
	if (send(gate, "", 1, MSG_NOSIGNAL) != 1 ||
	    TEMP_FAILURE_RETRY(recv(gate, &cause, sizeof(cause), MSG_WAITALL)) != sizeof(cause))
		return NULL;
	reap(workload, 0);

	errno = cause;
	struct op_error *error = op_error_errno("cannot run %s", workload->program);
	if (cause == ENOENT && !strchr(workload->program, '/') && !access(workload->program, X_OK))
		return op_error_remedy(error, "to run the one in this folder, write ./%s",
				       workload->program);
	return op_error_remedy(error, cause == ENOENT
					      ? "check its name, and PATH"
					      : "check that it is a program that you may run");
}

bool op_workload_take_signal(struct op_workload *workload, const struct op_signals *signals,
			     int number)
{
	if (number == SIGTSTP)
		op_signals_suspend();
	else if (workload->state != OP_WORKLOAD_RUNNING)
		return number != SIGCHLD;
	else if (number == SIGCHLD)
		reap(workload, WNOHANG);
	else
		op_signals_forward(signals, number, workload->pid);
	return false;
}

void op_workload_close(struct op_workload *workload)
{
	if (workload->state != OP_WORKLOAD_HELD)
		return;
	op_close(&workload->gate);
	kill(workload->pid, SIGKILL);
	reap(workload, 0);
}
