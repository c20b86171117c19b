#include "daemon/live/host.h"

#include <sys/resource.h>
#include <sys/uio.h>

#include "daemon/pipeline/locate.h"
#include "daemon/pipeline/this_kernel.h"
#include "libop/base/clock.h"
#include "libop/base/file.h"

static size_t read_memory(void *context, uint32_t tid, struct op_runtime_addr from, void *to,
			  size_t size)
{
	struct iovec ours = { to, size }, theirs = { (void *)(uintptr_t)from.value, size };
	ssize_t got = process_vm_readv((pid_t)tid, &ours, 1, &theirs, 1, 0);

	(void)context;
	return got < 0 ? 0 : (size_t)got;
}

static uint64_t now(void *context)
{
	(void)context;
	return op_now();
}

static bool is_runnable(void *context, uint32_t tid)
{
	(void)context;
	return op_procfs_is_runnable(tid);
}

static struct op_error *describe_process(void *context, uint32_t pid)
{
	return op_procfs_describe(pid, ((struct op_host_links *)context)->sink);
}

static struct op_error *found_runtime(void *context, uint32_t pid, const struct op_runtime *runtime)
{
	const struct op_host_links *links = context;

	return links->jvms && runtime == &op_runtimes[OP_RUNTIME_JAVA]
		       ? op_jvms_attach(links->jvms, pid)
		       : NULL;
}

static void explain(void *context, uint32_t pid, const char *path, const char *reason)
{
	op_explain(&((struct op_host_links *)context)->explainer, "process %u, %s: %s", pid, path,
		   reason);
}

struct op_host op_host_here(struct op_host_links *links, size_t descriptors_in_use)
{
	struct op_host host = {
		.context = links,
		.read_memory = read_memory,
		.now = now,
		.is_runnable = is_runnable,
		.describe_process = describe_process,
		.found_runtime = found_runtime,
		.explain = explain,
		.is_live = true,
		.vdso = op_this_kernel_vdso(),
		.kallsyms_path = OP_KALLSYMS_PATH,
		.kernel_chain_limit =
			(size_t)op_file_read_number("/proc/sys/kernel/perf_event_max_stack", 0),
		.time_to_1970 = op_time_to_1970(),
	};

	op_locate_set_limits(&host, descriptors_in_use);
	return host;
}

void op_host_raise_descriptor_limit(void)
{
	struct rlimit descriptors;

	if (getrlimit(RLIMIT_NOFILE, &descriptors))
		return;
	descriptors.rlim_cur = descriptors.rlim_max;
	setrlimit(RLIMIT_NOFILE, &descriptors);
}
