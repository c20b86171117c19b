#include "daemon/live/host.h"

#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/uio.h>

#include "libop/base/clock.h"
#include "libop/base/file.h"
#include "libop/image/kallsyms.h"

#define KALLSYMS "/proc/kallsyms"

/* For the session's files, and for looking at an image before it is kept. */
enum {
	SPARE_DESCRIPTORS = 64
};

OP_DEFINE_AUTO(FILE *, fclose);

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

/* All 64-bit processes have the same one, so ours serves even for those that have gone. */
static struct op_bytes own_vdso(void)
{
	const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR);

	if (!header || sizeof(void *) != 8)
		return (struct op_bytes){ 0 };
	return (struct op_bytes){ header,
				  header->e_shoff + (size_t)header->e_shnum * header->e_shentsize };
}

struct op_host op_host_here(struct op_host_links *links, size_t descriptors_in_use)
{
	size_t taken = descriptors_in_use + SPARE_DESCRIPTORS;
	struct rlimit descriptors = { 0 };
	struct stat root = { 0 };

	getrlimit(RLIMIT_NOFILE, &descriptors);
	stat("/", &root);
	return (struct op_host){
		.context = links,
		.read_memory = read_memory,
		.now = now,
		.is_runnable = is_runnable,
		.describe_process = describe_process,
		.found_runtime = found_runtime,
		.explain = explain,
		.is_live = true,
		.vdso = own_vdso(),
		.kallsyms_path = KALLSYMS,
		.kernel_chain_limit =
			(size_t)op_file_read_number("/proc/sys/kernel/perf_event_max_stack", 0),
		.root_device = root.st_dev,
		.image_limit = descriptors.rlim_cur > taken ? descriptors.rlim_cur - taken : 0,
		.time_to_1970 = op_time_to_1970(),
	};
}

void op_host_raise_descriptor_limit(void)
{
	struct rlimit descriptors;

	if (getrlimit(RLIMIT_NOFILE, &descriptors))
		return;
	descriptors.rlim_cur = descriptors.rlim_max;
	setrlimit(RLIMIT_NOFILE, &descriptors);
}

/* It comes early in the list, and the kernel makes the rest only as it is read. */
static uint64_t text_start(void)
{
	OP_AUTO(fclose) FILE *list = fopen(KALLSYMS, "re");
	struct op_kallsym symbol;
	char line[1024];

	while (list && fgets(line, sizeof(line), list))
		if (op_kallsyms_parse_line(line, &symbol) && !strcmp(symbol.name, "_stext"))
			return symbol.address.value;
	return 0;
}

static struct op_build_id build_id_in(const char *path)
{
	OP_AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	OP_AUTO_BUFFER struct op_buffer notes = { 0 };

	op_error_free(op_file_read_rest(fd, path, &notes));
	return op_build_id_from_notes(notes.bytes, notes.size);
}

static struct op_error *describe_part(struct op_record_sink sink, const char *name,
				      struct op_range addresses, const char *notes_path)
{
	struct op_record record = { .kind = OP_RECORD_MAP, .pid = OP_KERNEL_PID, .text = name };

	record.map = (struct op_map_record){ addresses, 0, build_id_in(notes_path) };
	return sink.push(sink.context, &record);
}

struct kernel_module {
	struct op_range addresses;
	const char *name;
};

/* A module's size counts data that may lie elsewhere, so they overlap: the higher must come later.
 */
static struct op_error *describe_modules(struct op_record_sink sink)
{
	OP_AUTO_VEC OP_VEC(struct kernel_module) modules = { 0 };
	OP_AUTO_FREE char *list = NULL;
	char path[PATH_MAX];

	/* "NAME SIZE USERS DEPENDENTS STATE 0xADDRESS" */
	op_error_free(op_file_read_text(&list, "/proc/modules"));
	for (char *rest = list; rest;) {
		char *line = strsep(&rest, "\n");
		const char *address = strstr(line, " 0x");

		if (!address)
			continue;
		uint64_t start = strtoull(address, NULL, 16);
		const char *name = strsep(&line, " ");
		struct kernel_module module = { { start, start + strtoull(line, NULL, 10) }, name };
		if (start && module.addresses.end > start)
			OP_TRY(op_vec_push(&modules, module));
	}
	OP_TRY(op_ranges_sort(&modules));
	op_vec_each(module, &modules) {
		snprintf(path, sizeof(path), "/sys/module/%s/notes/.note.gnu.build-id",
			 module->name);
		OP_TRY(describe_part(sink, module->name, module->addresses, path));
	}
	return NULL;
}

struct op_error *op_host_describe_kernel(struct op_record_sink sink)
{
	/* Its symbols tell where the text ends. Modules are mapped over what follows. */
	struct op_range text = { text_start(), UINT64_MAX };

	if (!text.start)
		return NULL;
	OP_TRY(describe_part(sink, OP_KERNEL_PATH, text, "/sys/kernel/notes"));
	return describe_modules(sink);
}
