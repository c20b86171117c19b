#include "daemon/live/markers/tracer.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "daemon/live/host.h"
#include "daemon/live/markers/threads.h"
#include "daemon/live/pace.h"
#include "daemon/live/procfs.h"
#include "libop/base/clock.h"
#include "libop/base/file.h"
#include "libop/base/task_status.h"

enum {
	OPTIONS =
		PTRACE_O_TRACEEXEC | PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK,
	EVENT_SHIFT = 16,
};

#define LONGEST_PARTING OP_SECOND

/* Let a stopped thread go on as if it were not traced. Without `threads`, set no breakpoints. */
static void resume(struct op_traced_threads *threads, pid_t tid, int status)
{
	int event = status >> EVENT_SHIFT, number = WSTOPSIG(status);
	siginfo_t signal;
	bool is_at_loader = !event && !ptrace(PTRACE_GETSIGINFO, tid, NULL, &signal) &&
			    op_breakpoint_sent(&signal);

	if (threads && event == PTRACE_EVENT_EXEC)
		op_traced_threads_restart(threads, (uint32_t)tid);
	else if (threads && event == PTRACE_EVENT_STOP)
		op_traced_threads_add(threads, (uint32_t)tid);
	else if (threads && is_at_loader)
		op_traced_threads_update(threads, (uint32_t)tid);

	bool job_has_stopped = event == PTRACE_EVENT_STOP && number != SIGTRAP;
	ptrace(job_has_stopped ? PTRACE_LISTEN : PTRACE_CONT, tid, NULL,
	       (void *)(intptr_t)(event || is_at_loader ? 0 : number));
}

static void resume_all(struct op_traced_threads *threads)
{
	int status;

	for (pid_t tid; (tid = waitpid(-1, &status, __WALL | WNOHANG)) > 0;) {
		if (WIFSTOPPED(status))
			resume(threads, tid, status);
		else if (threads)
			op_traced_threads_remove(threads, (uint32_t)tid);
	}
}

static struct op_error *seize(struct op_traced_threads *threads, uint32_t pid)
{
	/* A thread that is not yet traced may start another. */
	for (bool found_more = true; found_more;) {
		OP_AUTO_VEC op_id_vec tids = { 0 };
		int cause = 0;

		found_more = false;
		OP_TRY(op_procfs_threads(pid, &tids));
		op_vec_each(tid, &tids) {
			if (!ptrace(PTRACE_SEIZE, (pid_t)*tid, NULL, (void *)OPTIONS)) {
				op_traced_threads_add(threads, *tid);
				found_more = true;
				continue;
			}
			int refusal = errno;
			/* One that has ended, and so has no memory, is refused too. */
			if (op_task_status_number(*tid, "TracerPid", 10) != (uint64_t)getpid() &&
			    op_task_status_number(*tid, "VmSize", 10))
				cause = refusal;
		}
		errno = cause;
		if (cause)
			return op_error_errno(
				"only libopsis-pt's marks are recorded: ptrace is refused for "
				"process %u (by another tracer, seccomp or "
				"kernel.yama.ptrace_scope)",
				pid);
	}
	return NULL;
}

/* False at the order to let go. */
static bool take_order(struct op_traced_threads *threads)
{
	int socket = threads->notifier.socket;
	uint32_t pid;

	if (recv(socket, &pid, sizeof(pid), 0) != sizeof(pid))
		return false;
	op_notify_failure(&threads->notifier, seize(threads, pid));
	send(socket, "", 1, MSG_NOSIGNAL);
	return true;
}

static struct op_error *follow(struct op_traced_threads *threads)
{
	struct signalfd_siginfo signal;
	sigset_t child;

	sigemptyset(&child);
	sigaddset(&child, SIGCHLD);
	OP_AUTO_CLOSE int stops = signalfd(-1, &child, SFD_NONBLOCK);
	struct pollfd waited[] = { { threads->notifier.socket, POLLIN },
				   { stops, POLLIN },
				   { threads->relay.socket, POLLIN } };

	while (stops >= 0 && TEMP_FAILURE_RETRY(poll(waited, OP_COUNT_OF(waited), -1)) > 0) {
		if (waited[0].revents && !take_order(threads))
			return NULL;
		if (read(stops, &signal, sizeof(signal)) > 0)
			resume_all(threads);
		if (waited[2].revents && op_pt_relay_take_request(&threads->relay))
			op_traced_threads_read(threads);
		waited[2].events = op_pt_relay_send(&threads->relay) ? POLLIN : POLLIN | POLLOUT;
	}
	return op_error_errno("cannot wait for the traced processes");
}

/*
 * The kernel detaches all threads when we exit, and unlike PTRACE_DETACH that interrupts no system
 * call. But first swallow any SIGSTOP that a breakpoint has sent. One that outlasts the wait is for
 * a job that has stopped anyway, and SIGCONT will discard it.
 */
static void let_go(struct op_traced_threads *threads)
{
	uint64_t deadline = op_now() + LONGEST_PARTING;

	op_map_each(at, &threads->all)
		op_close(&op_map_value(&threads->all, at).loader_hook);
	op_map_each(at, &threads->all) {
		uint32_t tid = op_map_key(&threads->all, at);

		while (op_task_status_number(tid, "SigPnd", 16) >> (SIGSTOP - 1) & 1 &&
		       op_now() < deadline) {
			resume_all(NULL);
			poll(NULL, 0, 1);
		}
	}
	resume_all(NULL);
}

static void send_last_marks(struct op_pt_relay *relay)
{
	struct pollfd room = { relay->socket, POLLOUT };

	while (!op_pt_relay_send(relay))
		if (poll(&room, 1, LONGEST_PARTING / OP_MILLISECOND) <= 0)
			_exit(EXIT_FAILURE);
	op_pt_relay_close(relay);
}

/* When the command closes one that it inherited, the other end must see that. */
static void close_others(int socket, int farewells, int relay, const struct op_rings *rings)
{
	OP_AUTO_VEC op_id_vec descriptors = { 0 };

	op_error_free(op_procfs_own_descriptors(&descriptors));
	op_vec_each(descriptor, &descriptors) {
		int fd = (int)*descriptor;
		bool is_kept =
			fd == socket || fd == farewells || fd == relay || fd == STDERR_FILENO;

		op_vec_each(ring, &rings->all)
			is_kept |= fd == ring->fd;
		if (!is_kept)
			close(fd);
	}
}

void op_tracer_run(int socket, int farewells, int relay, const struct op_mark_hits *hits)
{
	struct op_traced_threads threads = {
		&hits->rings, hits->counts_losses, farewells, { socket }, { relay }
	};
	sigset_t all;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	/* Out of reach of what stops or kills the job. */
	setpgid(0, 0);
	prctl(PR_SET_NAME, "marker-tracer");
	close_others(socket, farewells, relay, &hits->rings);
	op_host_raise_descriptor_limit();
	op_pace_wake_promptly();

	op_notify_failure(&threads.notifier, follow(&threads));
	let_go(&threads);
	op_traced_threads_free(&threads);
	send_last_marks(&threads.relay);
	_exit(0);
}
