#include "daemon/pipeline/symbol_helper.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "libop/base/clock.h"
#include "libop/base/file.h"
#include "libop/image/debug_file.h"
#include "libop/image/elf_symbols.h"
#include "libop/image/kallsyms.h"

enum {
	SECONDS_PER_IMAGE = 60
};

union descriptor_message {
	struct cmsghdr header;
	char room[CMSG_SPACE(sizeof(int))];
};

static bool send_with_fd(int socket, const void *bytes, size_t size, int fd, int flags)
{
	union descriptor_message control = { .room = { 0 } };
	struct iovec data = { (void *)bytes, size };
	struct msghdr message = { .msg_iov = &data, .msg_iovlen = 1 };

	if (fd >= 0) {
		control.header = (struct cmsghdr){ CMSG_LEN(sizeof(fd)), SOL_SOCKET, SCM_RIGHTS };
		memcpy(CMSG_DATA(&control.header), &fd, sizeof(fd));
		message.msg_control = &control;
		message.msg_controllen = sizeof(control);
	}
	return TEMP_FAILURE_RETRY(sendmsg(socket, &message, flags | MSG_NOSIGNAL)) > 0;
}

static ssize_t receive_with_fd(int socket, void *bytes, size_t size, int *fd, int flags)
{
	union descriptor_message control;
	struct iovec data = { bytes, size };
	struct msghdr message = { .msg_iov = &data,
				  .msg_iovlen = 1,
				  .msg_control = &control,
				  .msg_controllen = sizeof(control) };
	ssize_t got = TEMP_FAILURE_RETRY(recvmsg(socket, &message, flags | MSG_CMSG_CLOEXEC));

	*fd = -1;
	if (got > 0 && CMSG_FIRSTHDR(&message))
		memcpy(fd, CMSG_DATA(&control.header), sizeof(*fd));
	return got;
}

struct kernel_names {
	const char *path;
	struct op_kallsyms kallsyms;
	uint64_t newest_load; /* of a module that it is known to have */
};

/* A copy with `cp -p` may leave the size and mtime as they were. Removing a file sets its ctime. */
static struct op_error *check_identity(const struct op_image *image,
				       const struct op_identity *identity)
{
	const struct op_image_info *info = op_image_info(image);
	struct stat status;

	OP_TRY(op_image_check_unchanged(image, identity));
	if (strcmp(info->identity.build_id.hex, identity->build_id.hex) != 0 ||
	    (!*identity->build_id.hex && !fstat(info->source.fd, &status) && status.st_nlink &&
	     op_timespec_ns(status.st_ctim) != identity->container_ctime_ns))
		return op_error_new(OP_EREFUSED, "the file was changed before its names were read");
	return NULL;
}

static struct op_error *read_symbols(const struct op_image *image, uint32_t mapper,
				     struct op_buffer *bytes)
{
	OP_AUTO(op_image_close) struct op_image *debug = op_debug_file_find(image, OP_IMAGE_MAP);
	char path[32];

	snprintf(path, sizeof(path), "/proc/%u/root", mapper);
	OP_AUTO_CLOSE int root = debug ? -1 : open(path, O_PATH | O_CLOEXEC);
	if (root >= 0)
		debug = op_debug_file_find_under(root, image, OP_IMAGE_MAP);
	op_close(&root);
	return op_elf_symbols_read_with(image, debug, bytes);
}

static struct op_error *build_table(const struct op_symbol_job *job, int fd,
				    struct kernel_names *kernel, int *table)
{
	struct op_image_source source = { fd, job->embedded_offset, job->size, job->path };
	OP_AUTO(op_image_close) struct op_image *image = NULL;
	OP_AUTO_BUFFER struct op_buffer bytes = { 0 };

	if (job->kind == OP_IMAGE_KERNEL || job->kind == OP_IMAGE_KERNEL_MODULE) {
		uint64_t loaded_at = job->identity.container_ctime_ns;

		if (!kernel->kallsyms.symbols.count || loaded_at > kernel->newest_load) {
			OP_TRY(op_kallsyms_read(kernel->path, &kernel->kallsyms));
			kernel->newest_load = loaded_at;
		}
		OP_TRY(op_kallsyms_table(&kernel->kallsyms,
					 job->kind == OP_IMAGE_KERNEL ? "" : job->path,
					 job->addresses, &bytes));
	} else {
		OP_TRY(op_image_open(source, OP_IMAGE_MAP, &image));
		OP_TRY(read_symbols(image, job->mapper, &bytes));
		OP_TRY(check_identity(image, &job->identity));
	}
	return op_file_from_bytes(bytes.bytes, bytes.size, table);
}

static _Noreturn void serve(int socket, const char *kallsyms_path)
{
	struct kernel_names kernel = { .path = kallsyms_path };
	struct op_symbol_job job;
	sigset_t blocked;
	int fd;

	/* It ends when the recorder closes the socket, not at the user's Ctrl-C. */
	sigfillset(&blocked);
	sigdelset(&blocked, SIGALRM);
	signal(SIGALRM, SIG_DFL);
	sigprocmask(SIG_SETMASK, &blocked, NULL);
	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
	prctl(PR_SET_NAME, "opsis-symbols");
	op_file_close_others(socket);

	while (receive_with_fd(socket, &job, sizeof(job), &fd, 0) == sizeof(job)) {
		struct op_symbol_reply reply = { .table = -1 };

		alarm(SECONDS_PER_IMAGE);
		struct op_error *error = build_table(&job, fd, &kernel, &reply.table);
		alarm(0);
		if (error)
			snprintf(reply.problem, sizeof(reply.problem), "%s", error->message);
		op_error_free(error);
		send_with_fd(socket, &reply, sizeof(reply), reply.table, 0);
		op_close(&reply.table);
	}
	_exit(0);
}

struct op_error *op_symbol_helper_start(struct op_symbol_helper *helper, const char *kallsyms_path)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
		return op_error_errno("cannot start the symbol reader");
	OP_AUTO_CLOSE int ours = ends[0];
	OP_AUTO_CLOSE int theirs = ends[1];
	pid_t pid = fork();
	if (pid < 0)
		return op_error_errno("cannot start the symbol reader");
	if (!pid)
		serve(theirs, kallsyms_path);
	*helper = (struct op_symbol_helper){ pid, OP_TAKE_FD(ours) };
	return NULL;
}

void op_symbol_helper_stop(struct op_symbol_helper *helper)
{
	if (!helper->pid)
		return;
	op_close(&helper->socket);
	kill(helper->pid, SIGKILL);
	TEMP_FAILURE_RETRY(waitpid(helper->pid, NULL, 0));
	helper->pid = 0;
}

bool op_symbol_helper_send(struct op_symbol_helper *helper, const struct op_symbol_job *job, int fd)
{
	return send_with_fd(helper->socket, job, sizeof(*job), fd, MSG_DONTWAIT);
}

enum op_helper_news op_symbol_helper_receive(struct op_symbol_helper *helper, bool wait,
					     struct op_symbol_reply *reply)
{
	int table;
	ssize_t got;

	/* A helper that dies with jobs unread resets the socket, ahead of its earlier replies. */
	do
		got = receive_with_fd(helper->socket, reply, sizeof(*reply), &table,
				      wait ? 0 : MSG_DONTWAIT);
	while (got < 0 && errno == ECONNRESET);
	reply->table = table;
	if (got == sizeof(*reply))
		return OP_HELPER_REPLIED;
	return got < 0 && errno == EAGAIN ? OP_HELPER_BUSY : OP_HELPER_DIED;
}
