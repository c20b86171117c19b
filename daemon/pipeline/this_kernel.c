#include "daemon/pipeline/this_kernel.h"

#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <sys/auxv.h>

#include "libop/base/file.h"
#include "libop/image/kallsyms.h"

#define KERNEL_NOTES "/sys/kernel/notes"

struct op_bytes op_this_kernel_vdso(void)
{
	const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR);

	if (!header || sizeof(void *) != 8)
		return (struct op_bytes){ 0 };
	return (struct op_bytes){ header,
				  header->e_shoff + (size_t)header->e_shnum * header->e_shentsize };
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

struct op_error *op_this_kernel_describe(struct op_record_sink sink)
{
	/* Its symbols tell where the text ends. Modules are mapped over what follows. */
	struct op_range text = { op_kallsyms_address(OP_KALLSYMS_PATH, "_stext"), UINT64_MAX };

	if (!text.start)
		return NULL;
	OP_TRY(describe_part(sink, OP_KERNEL_PATH, text, KERNEL_NOTES));
	return describe_modules(sink);
}

struct op_build_id op_this_kernel_build_id(void)
{
	return build_id_in(KERNEL_NOTES);
}
