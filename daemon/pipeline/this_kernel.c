#include "daemon/pipeline/this_kernel.h"

#include <fcntl.h>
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

struct op_build_id op_this_kernel_build_id_in(const char *path)
{
	OP_AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	OP_AUTO_BUFFER struct op_buffer notes = { 0 };

	op_error_free(op_file_read_rest(fd, path, &notes));
	return op_build_id_from_notes(notes.bytes, notes.size);
}

struct op_error *op_this_kernel_describe(struct op_record_sink sink,
					 struct op_kernel_modules *modules)
{
	struct op_record record = { .kind = OP_RECORD_MAP,
				    .pid = OP_KERNEL_PID,
				    .text = OP_KERNEL_PATH };
	/* Its symbols tell where the text ends. Modules are mapped over what follows. */
	struct op_range text = { op_kallsyms_address(OP_KALLSYMS_PATH, "_stext"), UINT64_MAX };

	if (!text.start)
		return NULL;
	record.map = (struct op_map_record){ text, 0, op_this_kernel_build_id() };
	OP_TRY(sink.push(sink.context, &record));
	return op_kernel_modules_update(modules, "", 0, sink);
}

struct op_build_id op_this_kernel_build_id(void)
{
	return op_this_kernel_build_id_in(KERNEL_NOTES);
}
