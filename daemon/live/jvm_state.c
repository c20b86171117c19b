#include "daemon/live/jvm_state.h"

#include <fcntl.h>
#include <glob.h>
#include <signal.h>

#include "daemon/live/procfs.h"
#include "libop/base/clock.h"
#include "libop/base/file.h"
#include "libop/base/guard.h"
#include "libop/base/task_status.h"
#include "libop/journal/jvmti_protocol.h"

static bool file_holds(uint32_t pid, const char *name, const char *part)
{
	OP_AUTO_FREE char *text = op_file_read_words("/proc/%u/%s", pid, name);

	return text && strstr(text, part);
}

static bool takes_sigquit(uint32_t pid)
{
	return op_task_status_number(pid, "SigCgt", 16) >> (SIGQUIT - 1) & 1 &&
	       !op_procfs_is_stopped(pid);
}

/* A JVM makes its compiler threads only when it is done with setting up for attaching. */
static bool has_started(uint32_t pid, const struct op_author *process)
{
	OP_AUTO_VEC op_id_vec tids = { 0 };
	bool dispatches = false, serves = false, has_names = false;

	op_error_free(op_procfs_threads(pid, &tids));
	op_vec_each(tid, &tids) {
		OP_AUTO_FREE char *name = op_file_read_words("/proc/%u/task/%u/comm", pid, *tid);

		dispatches |= name && !strcmp(name, "Signal Dispatch\n");
		serves |= name && !strcmp(name, "Service Thread\n");
		has_names |= name && !strcmp(name, "VM Thread\n");
	}
	/* Old ones name no thread, and neither does a program that has only loaded the library. */
	if (!has_names)
		return op_now() > process->start + OP_SECOND &&
		       file_holds(pid, "maps", "/hsperfdata_");
	return dispatches && serves;
}

/* Whether it takes requests, by its counters: '1' or '0'. NUL if it keeps none. */
static char attach_counter(const struct op_author *process)
{
	static const char key[] = "sun.rt.jvmCapabilities";
	enum {
		COUNTERS_READ = 64 << 10
	};
	OP_AUTO_CLEAR(globfree) glob_t found = { 0 };
	OP_AUTO_FREE char *bytes = calloc(COUNTERS_READ + sizeof(key) + 1, 1);
	OP_AUTO_CLOSE int fd = -1;
	char pattern[80];

	snprintf(pattern, sizeof(pattern), "/proc/self/fd/%d/hsperfdata_*/%u", process->tmp,
		 process->inner_pid);
	if (!bytes || glob(pattern, 0, NULL, &found) ||
	    !op_succeeded(op_guard_open(AT_FDCWD, found.gl_pathv[0], OP_OWN_CHOICE, &fd)) ||
	    read(fd, bytes, COUNTERS_READ) <= 0)
		return 0;
	const char *entry = memmem(bytes, COUNTERS_READ, key, sizeof(key));
	return (char)(entry ? entry[sizeof(key)] : 0);
}

static bool may_refuse(uint32_t pid, const struct op_author *process)
{
	/* The option itself, and those that name a file which could hold it. */
	static const char *const words[] = { "-XX:+DisableAttachMechanism", " @", "=@",
					     "-XX:Flags=", "-XX:VMOptionsFile=" };
	char counter = attach_counter(process);

	for (size_t i = 0; !counter && i < OP_COUNT_OF(words); i++)
		if (file_holds(pid, "cmdline", words[i]) || file_holds(pid, "environ", words[i]))
			return true;
	return counter == '0';
}

enum op_jvm_state op_jvm_state(uint32_t pid, const struct op_author *process)
{
	bool is_ready = takes_sigquit(pid) && has_started(pid, process);

	/* An agent that is named in the options is loaded before the JVM is ready. */
	if (file_holds(pid, "maps", OP_JVMTI_AGENT))
		return OP_JVM_HAS_AGENT;
	if (!is_ready)
		return OP_JVM_STARTING;
	if (may_refuse(pid, process))
		return OP_JVM_MAY_REFUSE;
	return file_holds(pid, "maps", "/libjli.so") ? OP_JVM_READY : OP_JVM_EMBEDDED;
}
