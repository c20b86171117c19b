#include "utils/top/backstage.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "libop/base/clock.h"
#include "libop/base/file.h"
#include "libop/base/folders.h"

/* How long the command gets to end by itself, and then the recorder to clear up. */
#define GRACE (2 * OP_SECOND)

/* From the recorder to the screen. */
struct word {
	bool is_failure; /* else the session can be read */
	enum op_error_code code;
	char message[1024], remedy[1024];
};

struct speaker {
	int socket;
	bool has_spoken;
};

static void say(const struct speaker *speaker, const struct word *word)
{
	send(speaker->socket, word, sizeof(*word), MSG_NOSIGNAL);
}

static void say_recording(void *context, const struct op_recording *recording)
{
	struct speaker *speaker = context;

	(void)recording;
	if (!OP_EXCHANGE(speaker->has_spoken, true))
		say(speaker, &(struct word){ 0 });
}

static void say_failed(const struct speaker *speaker, const struct op_error *error)
{
	struct word word = { true, error->code };

	snprintf(word.message, sizeof(word.message), "%s", error->message);
	snprintf(word.remedy, sizeof(word.remedy), "%s", error->remedy ?: "");
	say(speaker, &word);
}

static void hide_nothing(void *context)
{
	(void)context;
}

/* The command gets a process group that bears our pid, but that we are not in. */
static struct op_error *record(const struct op_recorder_request *request)
{
	OP_AUTO(op_recorder_close) struct op_recorder *recorder = NULL;
	pid_t keepers_group = getpgrp();

	setpgid(0, 0);
	OP_TRY(op_recorder_open(request, &recorder));
	if (request->command)
		setpgid(0, keepers_group);
	OP_TRY(op_recorder_start(recorder));
	OP_TRY(op_recorder_run(recorder));
	return NULL;
}

/* Streams that the user has redirected stay the command's. */
static void leave_terminal(int output)
{
	OP_AUTO_CLOSE int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);

	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
		if (isatty(fd))
			dup2(fd == STDIN_FILENO ? nothing : output, fd);
	}
}

static _Noreturn void be_recorder(struct op_recorder_request request, int socket)
{
	struct speaker speaker = { socket };

	prctl(PR_SET_NAME, "top-recorder");
	request.observer = (struct op_recorder_observer){ &speaker, say_recording, hide_nothing };
	struct op_error *error = record(&request);
	if (error)
		say_failed(&speaker, error);
	else
		say_recording(&speaker, NULL);
	op_error_free(error);
	_exit(0);
}

/* Reap until no child is left, or the time is up. Returns whether `recorder` was among them. */
static bool reap_children(pid_t recorder)
{
	uint64_t now, deadline = op_now() + GRACE;
	bool has_reaped_it = false;
	sigset_t child;

	sigemptyset(&child);
	sigaddset(&child, SIGCHLD);
	for (pid_t pid; (pid = waitpid(-1, NULL, WNOHANG)) >= 0 && (now = op_now()) < deadline;) {
		struct timespec left = op_ns_timespec(deadline - now);

		has_reaped_it |= pid == recorder;
		if (!pid)
			sigtimedwait(&child, NULL, &left);
	}
	return has_reaped_it;
}

/* Until now the recorder has not been reaped, so its pid can mean no one else. */
static void stop_recorder(pid_t recorder)
{
	if (kill(-recorder, SIGTERM))
		kill(recorder, SIGTERM);
	kill(-recorder, SIGCONT);
	bool is_gone = reap_children(recorder);
	kill(-recorder, SIGKILL);
	if (is_gone || reap_children(recorder))
		return;
	kill(recorder, SIGKILL);
	waitpid(recorder, NULL, 0);
}

/* The command's orphans come to the keeper. The recorder is left for stop_recorder(). */
static void wait_for_release(int socket, pid_t recorder)
{
	enum {
		REAPING_INTERVAL_MS = 1000
	};
	siginfo_t ended;

	while (poll(&(struct pollfd){ socket, POLLIN }, 1, REAPING_INTERVAL_MS) <= 0) {
		while (!waitid(P_ALL, 0, &ended, WEXITED | WNOHANG | WNOWAIT) && ended.si_pid &&
		       ended.si_pid != recorder)
			waitpid(ended.si_pid, NULL, 0);
	}
}

static _Noreturn void be_keeper(const struct op_recorder_request *request, int socket, int output)
{
	sigset_t all;

	leave_terminal(output);
	setsid();
	prctl(PR_SET_NAME, "top-keeper");
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	pid_t recorder = fork();
	if (!recorder)
		be_recorder(*request, socket);
	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	signal(SIGCHLD, SIG_DFL);
	op_file_close_others(socket);
	if (recorder < 0) {
		say_failed(&(struct speaker){ socket }, op_error_errno("cannot start a process"));
	} else {
		wait_for_release(socket, recorder);
		stop_recorder(recorder);
	}
	op_folder_remove(request->store);
	_exit(0);
}

static struct op_error *make_folder(struct op_backstage *backstage)
{
	const char *parent = getenv("TMPDIR");
	char *folder;

	parent = parent && *parent ? parent : "/tmp";
	OP_TRY_ALLOC(asprintf(&folder, "%s/opsis-top-XXXXXX", parent) >= 0);
	backstage->folder = folder;
	if (!mkdtemp(folder))
		return op_error_remedy(op_error_errno("cannot make a folder in %s", parent),
				       "set TMPDIR to one that you may write in");
	return NULL;
}

struct op_error *op_backstage_start(struct op_backstage *backstage,
				    const struct op_recorder_request *request)
{
	struct op_recorder_request own = *request;
	int sockets[2], pipe_ends[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets))
		return op_error_errno("cannot start the recorder");
	backstage->socket = sockets[0];
	OP_AUTO_CLOSE int their_socket = sockets[1];
	if (pipe2(pipe_ends, O_CLOEXEC))
		return op_error_errno("cannot start the recorder");
	backstage->output = pipe_ends[0];
	OP_AUTO_CLOSE int their_output = pipe_ends[1];
	fcntl(backstage->output, F_SETFL, O_NONBLOCK);

	OP_TRY(make_folder(backstage));
	own.store = backstage->folder;
	backstage->keeper = fork();
	if (backstage->keeper < 0) {
		struct op_error *error = op_error_errno("cannot start the recorder");

		rmdir(backstage->folder);
		return error;
	}
	if (!backstage->keeper) {
		op_close(&backstage->socket);
		op_close(&backstage->output);
		be_keeper(&own, their_socket, their_output);
	}
	op_close(&their_socket);
	return op_backstage_listen(backstage);
}

struct op_error *op_backstage_listen(struct op_backstage *backstage)
{
	struct word word;

	if (TEMP_FAILURE_RETRY(recv(backstage->socket, &word, sizeof(word), 0)) != sizeof(word))
		return op_error_new(OP_EREFUSED, "the recorder was killed");
	if (word.is_failure) {
		struct op_error *error = op_error_new(word.code, "%s", word.message);

		return *word.remedy ? op_error_remedy(error, "%s", word.remedy) : error;
	}
	return NULL;
}

void op_backstage_stop(struct op_backstage *backstage, struct op_transcript *transcript)
{
	struct pollfd waited[] = { { backstage->socket }, { backstage->output, POLLIN } };

	if (backstage->keeper > 0) {
		shutdown(backstage->socket, SHUT_WR);
		/* The command may have last words, and must not block on them. */
		do {
			poll(waited, OP_COUNT_OF(waited), -1);
			op_transcript_read(transcript, &backstage->output);
			waited[1].fd = backstage->output;
		} while (!waited[0].revents);
		waitpid(OP_EXCHANGE(backstage->keeper, 0), NULL, 0);
	}
	op_close(&backstage->socket);
	op_close(&backstage->output);
	free(OP_TAKE(backstage->folder));
}
