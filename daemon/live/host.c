#include "daemon/live/host.h"

#include <fcntl.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/resource.h>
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

static struct op_error *describe_process(void *sink, uint32_t pid)
{
	return op_procfs_describe(pid, *(struct op_record_sink *)sink);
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

struct op_host op_host_here(struct op_record_sink *sink, size_t descriptors_in_use)
{
	size_t taken = descriptors_in_use + SPARE_DESCRIPTORS;
	struct rlimit descriptors = { 0 };

	getrlimit(RLIMIT_NOFILE, &descriptors);
	return (struct op_host){
		.context = sink,
		.read_memory = read_memory,
		.now = now,
		.describe_process = describe_process,
		.is_live = true,
		.vdso = own_vdso(),
		.kallsyms_path = KALLSYMS,
		.kernel_chain_limit =
			(size_t)op_file_read_number("/proc/sys/kernel/perf_event_max_stack", 0),
		.image_limit = descriptors.rlim_cur > taken ? descriptors.rlim_cur - taken : 0,
		.time_to_1970 = op_clock_read(CLOCK_REALTIME) - op_now(),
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

static struct op_build_id kernel_build_id(void)
{
	OP_AUTO_CLOSE int fd = open("/sys/kernel/notes", O_RDONLY | O_CLOEXEC);
	OP_AUTO_BUFFER struct op_buffer notes = { 0 };

	op_error_free(op_file_read_rest(fd, "the kernel's notes", &notes));
	return op_build_id_from_notes(notes.bytes, notes.size);
}

struct op_error *op_host_describe_kernel(struct op_record_sink sink)
{
	struct op_record record = { .kind = OP_RECORD_MAP,
				    .pid = OP_KERNEL_PID,
				    .text = OP_KERNEL_PATH };
	OP_AUTO_FREE char *modules = NULL;

	/* Its symbols tell where the text ends. Modules are mapped over what follows. */
	record.map = (struct op_map_record){ { text_start(), UINT64_MAX }, 0, kernel_build_id() };
	if (!record.map.addresses.start)
		return NULL;
	OP_TRY(sink.push(sink.context, &record));

	/* "NAME SIZE USERS DEPENDENTS STATE 0xADDRESS" */
	op_error_free(op_file_read_text(&modules, "/proc/modules"));
	for (char *rest = modules; rest;) {
		char *line = strsep(&rest, "\n");
		const char *address = strstr(line, " 0x");

		if (!address)
			continue;
		uint64_t start = strtoull(address, NULL, 16);
		record.text = strsep(&line, " ");
		record.map = (struct op_map_record){ { start, start + strtoull(line, NULL, 10) } };
		if (start && record.map.addresses.end > start)
			OP_TRY(sink.push(sink.context, &record));
	}
	return NULL;
}
