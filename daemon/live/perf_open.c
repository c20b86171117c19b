#include "daemon/live/perf_open.h"

#include <linux/capability.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>

#include "libop/base/file.h"

/* The highest kernel.perf_event_paranoid that allows each. Debian and Ubuntu add levels above. */
enum {
	ALLOWS_OWN_PROCESSES = 2,
	ALLOWS_KERNEL = 1,
	ALLOWS_WHOLE_CPUS = 0
};

/* A fact of this process, which is found out once. */
static bool filter_kills;

/* A seccomp filter may kill the caller, who then could not say why. So a child goes first. */
static void try_filter(void)
{
	pid_t child = prctl(PR_GET_SECCOMP) > 0 ? fork() : -1;
	int status;

	if (!child) {
		prctl(PR_SET_DUMPABLE, 0);
		syscall(SYS_perf_event_open, NULL, 0, -1, -1, 0);
		_exit(0);
	}
	filter_kills = child > 0 && TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) == child &&
		       WIFSIGNALED(status) && WTERMSIG(status) == SIGSYS;
}

int op_perf_open(struct perf_event_attr *attr, int pid, int cpu, unsigned long flags)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, try_filter);
	if (filter_kills) {
		errno = EPERM;
		return -1;
	}
	return (int)syscall(SYS_perf_event_open, attr, pid, cpu, -1, flags | PERF_FLAG_FD_CLOEXEC);
}

struct perf_event_attr op_perf_dummy(void)
{
	return (struct perf_event_attr){
		.size = sizeof(struct perf_event_attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.disabled = 1,
		.exclude_kernel = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
	};
}

bool op_perf_can_open(struct perf_event_attr attr, int cpu)
{
	OP_AUTO_CLOSE int fd = op_perf_open(&attr, 0, cpu, 0);

	return fd >= 0;
}

struct perf_event_attr op_perf_attr_of(struct perf_event_attr attr,
				       const struct op_event_spec *event)
{
	attr.type = event->type;
	attr.config = event->config;
	attr.config1 = event->config1;
	attr.config2 = event->config2;
	attr.exclude_user = !event->user;
	if (event->kernel != OP_KERNEL_IF_ALLOWED)
		attr.exclude_kernel = event->kernel == OP_KERNEL_EXCLUDED;
	return attr;
}

struct perf_event_attr op_perf_attr_on(struct perf_event_attr attr, const struct op_cpu *cpu)
{
	if (attr.type == PERF_TYPE_HARDWARE || attr.type == PERF_TYPE_HW_CACHE)
		attr.config = op_cpu_hardware_config(cpu, attr.config);
	/* A guest's addresses would be named from this kernel's symbols. */
	attr.exclude_guest = 1;
	return attr;
}

static bool every_core_counts_cycles(const struct op_cpus *cpus, bool to_sample)
{
	struct perf_event_attr cycles = op_perf_dummy();

	cycles.type = PERF_TYPE_HARDWARE;
	cycles.config = PERF_COUNT_HW_CPU_CYCLES;
	cycles.freq = to_sample;
	cycles.sample_freq = to_sample;
	op_vec_each(cpu, &cpus->all) {
		if ((cpu == cpus->all.at || cpu->pmu_type != cpu[-1].pmu_type) &&
		    !op_perf_can_open(op_perf_attr_on(cycles, cpu), (int)cpu->number))
			return false;
	}
	return true;
}

bool op_perf_find_counters(struct op_cpus *cpus, bool to_sample)
{
	if (every_core_counts_cycles(cpus, to_sample))
		return true;
	if (!*cpus->pmus)
		return false;
	/* Before Linux 6.6, Arm's PMUs take no type in the config, and go by the CPU instead. */
	op_vec_each(cpu, &cpus->all)
		cpu->pmu_type = 0;
	return every_core_counts_cycles(cpus, to_sample);
}

static bool has_capability(unsigned capability)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = { 0 };

	return !syscall(SYS_capget, &header, sets) &&
	       sets[capability / 32].effective >> capability % 32 & 1;
}

/* Capabilities in a user namespace, as in a rootless container, do not count for perf. */
static bool is_privileged(long paranoid)
{
	OP_AUTO_FREE char *map = NULL;

	if (op_succeeded(op_file_read_text(&map, "/proc/self/uid_map")) &&
	    !strstr(map, "4294967295"))
		return false;
	return (has_capability(CAP_PERFMON) && paranoid <= ALLOWS_OWN_PROCESSES) ||
	       has_capability(CAP_SYS_ADMIN);
}

static const char *verb_of(const struct op_refusal *refusal)
{
	return refusal->is_counting ? "count" : "sample";
}

static struct op_error *explain_denial(const struct op_refusal *refusal, const char *what)
{
	const char *verb = verb_of(refusal);
	long allowed = ALLOWS_OWN_PROCESSES;

	if (refusal->whole_cpus)
		allowed = ALLOWS_WHOLE_CPUS;
	else if (refusal->in_kernel)
		allowed = ALLOWS_KERNEL;

	if (refusal->paranoid > allowed && !refusal->privileged)
		return op_error_remedy(
			op_error_new(OP_EREFUSED,
				     "cannot %s %s%s: kernel.perf_event_paranoid is %ld", verb,
				     what, allowed == ALLOWS_KERNEL ? " in the kernel" : "",
				     refusal->paranoid),
			"run 'sudo sysctl kernel.perf_event_paranoid=%ld', or run opsis as root",
			allowed);
	/* Some PMUs say this when they cannot leave a mode out. The other denials are EACCES. */
	if (refusal->cause == EPERM && refusal->is_hardware)
		return op_error_remedy(
			op_error_new(OP_EUNSUPPORTED,
				     "cannot %s %s: its counter cannot tell the processor's modes "
				     "apart, or a security policy forbids it",
				     verb, what),
			"use -e cpu-clock");
	if (refusal->pid)
		return op_error_remedy(op_error_new(OP_EREFUSED,
						    "cannot %s process %u: it belongs to another "
						    "user, or may not be traced",
						    verb, refusal->pid),
				       "run opsis as that user, or as root");
	return op_error_remedy(
		op_error_new(OP_EREFUSED, "cannot %s %s: a security module forbids it", verb, what),
		"look for a perf_event denial in the SELinux or AppArmor log");
}

struct op_error *op_refusal_explain(const struct op_refusal *refusal)
{
	const char *what = refusal->event ? refusal->event : "anything";
	const char *verb = verb_of(refusal);
	int cause = refusal->cause;

	if (refusal->filtered)
		return op_error_remedy(
			op_error_new(OP_EREFUSED,
				     "cannot %s: a seccomp filter forbids perf_event_open", verb),
			"allow that call; for a container, '--cap-add PERFMON' does");
	if (cause == ENOSYS)
		return op_error_remedy(op_error_new(OP_EUNSUPPORTED,
						    "cannot %s: this kernel has no perf events",
						    verb),
				       "use a kernel built with CONFIG_PERF_EVENTS");
	if (cause == EACCES || cause == EPERM)
		return explain_denial(refusal,
				      refusal->whole_cpus ? "a cgroup or the system" : what);
	if (cause == EMFILE)
		return op_error_remedy(
			op_error_new(OP_EUNSUPPORTED,
				     "cannot %s: each thread needs a descriptor for each CPU and "
				     "event, and the limit is %lu",
				     verb, refusal->descriptor_limit),
			"raise it with 'ulimit -n', or name a cgroup");
	if (cause == EBUSY)
		return op_error_remedy(
			op_error_new(OP_EUNSUPPORTED,
				     "cannot %s %s: another program has the counters to itself",
				     verb, what),
			"end that program, or use -e cpu-clock");
	if (refusal->is_hardware && cause == EOPNOTSUPP && !refusal->is_counting)
		return op_error_remedy(
			op_error_new(
				OP_EUNSUPPORTED,
				"cannot sample %s: this machine has no hardware counter for it "
				"that can interrupt",
				what),
			"use -e cpu-clock; 'opsis count' needs no interrupt");
	if (refusal->is_hardware &&
	    (cause == ENOENT || cause == EOPNOTSUPP || cause == ENODEV || cause == EINVAL))
		return op_error_remedy(
			op_error_new(OP_EUNSUPPORTED,
				     "cannot %s %s: this machine has no hardware "
				     "counter for it",
				     verb, what),
			"leave out -e, or use -e cpu-clock; 'opsis events' lists what it has");
	errno = cause;
	return op_error_errno("cannot %s %s: perf_event_open", verb, what);
}

struct op_error *op_refusal_examine(struct op_refusal refusal)
{
	struct rlimit descriptors = { 0 };

	refusal.paranoid = op_file_read_number("/proc/sys/kernel/perf_event_paranoid", -1);
	/* The kernel looks at the flags before all else, so any other answer came from a filter. */
	refusal.filtered =
		prctl(PR_GET_SECCOMP) > 0 && op_perf_open(NULL, 0, 0, ~0UL) < 0 && errno != EINVAL;
	refusal.privileged = is_privileged(refusal.paranoid);
	getrlimit(RLIMIT_NOFILE, &descriptors);
	refusal.descriptor_limit = descriptors.rlim_cur;
	return op_refusal_explain(&refusal);
}
