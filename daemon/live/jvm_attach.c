#include "daemon/live/jvm_attach.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>

#include "daemon/live/jvm_state.h"
#include "libjit/convert/notes.h"
#include "libop/base/clock.h"
#include "libop/base/file.h"
#include "libop/image/image.h"
#include "libop/journal/jvmti_protocol.h"

#define PATIENCE (30 * OP_SECOND)

struct attempt {
	struct op_jvm *jvm;
	int stop;
	uint64_t start;
	bool is_over; /* the JVM has exited, or we were told to stop */
};

struct tmp_name {
	char text[48];
};

static struct tmp_name name_in_tmp(const struct op_jvm *jvm, const char *prefix)
{
	struct tmp_name name;

	snprintf(name.text, sizeof(name.text), "%s%u", prefix, jvm->process.inner_pid);
	return name;
}

bool op_jvm_open(struct op_jvm *jvm, uint32_t pid)
{
	*jvm = (struct op_jvm){ pid, (int)syscall(SYS_pidfd_open, pid, 0) };
	if (jvm->handle < 0)
		return false;
	op_author_look_up(&jvm->process, pid, 0);
	return true;
}

bool op_jvm_has_exited(const struct op_jvm *jvm)
{
	return poll(&(struct pollfd){ jvm->handle, POLLIN }, 1, 0) > 0;
}

static bool has_socket(const struct op_jvm *jvm)
{
	struct stat status;

	return !fstatat(jvm->process.tmp, name_in_tmp(jvm, ".java_pid").text, &status,
			AT_SYMLINK_NOFOLLOW) &&
	       S_ISSOCK(status.st_mode) && op_author_owns(&jvm->process, status.st_uid);
}

void op_jvm_close(struct op_jvm *jvm)
{
	if (jvm->caused_socket && op_jvm_has_exited(jvm) && has_socket(jvm))
		unlinkat(jvm->process.tmp, name_in_tmp(jvm, ".java_pid").text, 0);
	op_close(&jvm->handle);
	op_author_close(&jvm->process);
}

/* Wait for `fd`; with -1, for a moment that grows with the time spent. False if it is no use. */
static bool wait_for(struct attempt *attempt, int fd)
{
	struct pollfd waited[] = { { attempt->stop, POLLIN },
				   { attempt->jvm->handle, POLLIN },
				   { fd, POLLIN } };
	uint64_t spent = op_now() - attempt->start;
	struct timespec timeout =
		op_ns_timespec(fd < 0 ? 2 * OP_MILLISECOND + spent / 20 : PATIENCE);
	int ready = ppoll(waited, OP_COUNT_OF(waited), &timeout, NULL);

	attempt->is_over = waited[0].revents || waited[1].revents;
	return !attempt->is_over && (fd < 0 ? spent < PATIENCE : ready > 0);
}

/* -1 unless it is that very process that listens. */
static int connect_to(const struct op_jvm *jvm)
{
	OP_AUTO_CLOSE int fd =
		has_socket(jvm) ? socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)
				: -1;
	struct sockaddr_un address = { AF_UNIX };
	struct ucred peer;

	snprintf(address.sun_path, sizeof(address.sun_path), "/proc/self/fd/%d/%s",
		 jvm->process.tmp, name_in_tmp(jvm, ".java_pid").text);
	if (fd < 0 || connect(fd, (struct sockaddr *)&address, sizeof(address)) ||
	    getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof(peer) }) ||
	    peer.pid != (pid_t)jvm->pid)
		return -1;
	return OP_TAKE_FD(fd);
}

static int create_in_tmp(const struct op_jvm *jvm, const char *name)
{
	int fd = openat(jvm->process.tmp, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR);

	if (fd >= 0)
		(void)!fchown(fd, jvm->process.users[1], (gid_t)-1);
	return fd;
}

/* If the file is gone when the signal is handled, the JVM prints all its threads instead. */
static struct op_error *make_listen(struct attempt *attempt, int *connection)
{
	struct op_jvm *jvm = attempt->jvm;
	struct tmp_name request = name_in_tmp(jvm, ".attach_pid");
	OP_AUTO_CLOSE int fd = create_in_tmp(jvm, request.text);
	struct attempt unstoppable = { jvm, -1, op_now() };

	if (fd < 0)
		return op_error_errno("cannot create /tmp/%s", request.text);
	op_notes_add(jvm->pid, jvm->process.users, OP_NOTE_REQUEST, jvm->process.tmp, request.text);
	jvm->caused_socket = !syscall(SYS_pidfd_send_signal, jvm->handle, SIGQUIT, NULL, 0);
	while (jvm->caused_socket && (*connection = connect_to(jvm)) < 0 &&
	       wait_for(op_now() - unstoppable.start < OP_SECOND ? &unstoppable : attempt, -1))
		continue;
	attempt->is_over |= unstoppable.is_over;
	unlinkat(jvm->process.tmp, request.text, 0);
	op_notes_drop(jvm->pid);
	return *connection >= 0 || attempt->is_over
		       ? NULL
		       : op_error_new(OP_EREFUSED, "it did not begin to listen");
}

/* `*connection` stays -1 if there is nothing to do. */
static struct op_error *reach(struct attempt *attempt, int *connection)
{
	const struct op_jvm *jvm = attempt->jvm;
	enum op_jvm_state state;

	while ((state = op_jvm_state(jvm->pid, &jvm->process)) == OP_JVM_STARTING &&
	       (*connection = connect_to(jvm)) < 0)
		if (!wait_for(attempt, -1))
			return attempt->is_over
				       ? NULL
				       : op_error_new(OP_EREFUSED,
						      "it does not catch SIGQUIT, or is stopped");
	if (state == OP_JVM_HAS_AGENT || *connection >= 0 || (*connection = connect_to(jvm)) >= 0)
		return NULL;
	if (state == OP_JVM_MAY_REFUSE)
		return op_error_new(
			OP_EREFUSED,
			"it has -XX:+DisableAttachMechanism, or may have it from a file");
	if (state == OP_JVM_EMBEDDED && !jvm->may_signal_host)
		return op_error_new(OP_EREFUSED, "another program embeds it; if that leaves "
						 "SIGQUIT to the JVM, add --jit java");
	return make_listen(attempt, connection);
}

/* The reply is the request's status, and then the agent's, with words before it since JDK 9. */
static struct op_error *ask_to_load(struct attempt *attempt, int connection, const char *path,
				    long *status)
{
	char text[PATH_MAX + 32];
	int size = snprintf(text, sizeof(text), "1%cload%c%s%ctrue%c", 0, 0, path, 0, 0);
	size_t got = 0;

	if (send(connection, text, (size_t)size + 1, MSG_NOSIGNAL) < 0)
		return op_error_errno("cannot send it a request");
	for (ssize_t more = 1; more > 0 && got < sizeof(text) - 1 && wait_for(attempt, connection);
	     got += (size_t)MAX(more, 0))
		more = read(connection, text + got, sizeof(text) - 1 - got);
	text[got] = '\0';

	char *second = strchrnul(text, '\n'), *end;
	second += !!*second;
	char *number = strncmp(second, "return code: ", 13) ? second : second + 13;
	*status = strtol(number, &end, 10);
	/* From JDK 21 on, the JVM says so before it asks the agent. */
	if (strstr(second, "live phase")) {
		*status = OP_JVMTI_TOO_EARLY;
		return NULL;
	}
	if (attempt->is_over ||
	    (*text == '0' && end != number && (!*status || *status == OP_JVMTI_TOO_EARLY)))
		return NULL;
	return op_error_new(OP_EREFUSED, "it answered '%.*s'", (int)strcspn(second, "\n"), second);
}

static struct op_error *load(struct attempt *attempt, int *connection, const char *path)
{
	long status;

	do {
		OP_AUTO_CLOSE int used =
			*connection >= 0 ? OP_TAKE_FD(*connection) : connect_to(attempt->jvm);

		OP_TRY(ask_to_load(attempt, used, path, &status));
	} while (status == OP_JVMTI_TOO_EARLY && wait_for(attempt, -1));
	return NULL;
}

/* For a JVM in another root, or of a user who may not read our files. */
static struct op_error *load_copy(struct attempt *attempt, int *connection, const char *path)
{
	struct op_jvm *jvm = attempt->jvm;
	char copy[sizeof(struct tmp_name) + sizeof(OP_JVMTI_AGENT) + 8];
	OP_AUTO_CLOSE int from = open(path, O_RDONLY | O_CLOEXEC);

	snprintf(copy, sizeof(copy), "/tmp/%s-" OP_JVMTI_AGENT, name_in_tmp(jvm, ".").text);
	OP_AUTO_CLOSE int to = create_in_tmp(jvm, op_path_base(copy));
	if (to < 0)
		return op_error_errno("cannot create %s", copy);
	struct op_error *error = sendfile(to, from, NULL, INT_MAX) < 0
					 ? op_error_errno("cannot copy %s", path)
					 : load(attempt, connection, copy);
	unlinkat(jvm->process.tmp, op_path_base(copy), 0);
	return error;
}

static bool is_narrow(uint32_t pid)
{
	OP_AUTO(op_image_close) struct op_image *program = NULL;
	char path[32];

	snprintf(path, sizeof(path), "/proc/%u/exe", pid);
	return op_succeeded(op_image_open_path(path, OP_IMAGE_COPY, &program)) &&
	       op_image_info(program)->word_size < sizeof(void *);
}

struct op_error *op_jvm_load_agent(struct op_jvm *jvm, const char *agents, int stop)
{
	struct attempt attempt = { jvm, stop, op_now() };
	OP_AUTO_CLOSE int connection = -1;
	struct stat ours, theirs;
	char path[PATH_MAX];

	OP_TRY(reach(&attempt, &connection));
	if (connection < 0)
		return NULL;
	snprintf(path, sizeof(path), "%s/%s" OP_JVMTI_AGENT, agents,
		 is_narrow(jvm->pid) ? "32/" : "");
	if (stat(path, &ours))
		return op_error_errno("cannot find %s", path);
	bool sees_ours = !fstatat(jvm->process.root, path + 1, &theirs, 0) &&
			 ours.st_ino == theirs.st_ino && ours.st_dev == theirs.st_dev;
	if (sees_ours && op_author_owns(&jvm->process, geteuid()))
		return load(&attempt, &connection, path);
	if (sees_ours && op_succeeded(load(&attempt, &connection, path)))
		return NULL;
	return load_copy(&attempt, &connection, path);
}
