/*
 * Linked in place of the symbol helper, which would cost a fork for each input and hide its faults.
 * It takes one job at a time, and does it at once. It has no names for a kernel.
 */
#include <fcntl.h>

#include "daemon/pipeline/symbol_helper.h"
#include "libop/image/elf_symbols.h"
#include "testsuite/fuzz/fuzz.h"

static struct op_error *build_table(const struct op_symbol_job *job, int fd, int *table)
{
	struct op_image_source source = { fcntl(fd, F_DUPFD_CLOEXEC, 0), job->embedded_offset,
					  job->size, job->path };
	OP_AUTO(op_image_close) struct op_image *image = NULL;
	OP_AUTO_BUFFER struct op_buffer names = { 0 };

	return op_image_open(source, OP_IMAGE_MAP, &image)
		       ?: op_elf_symbols_read(image, &names)
				  ?: op_file_from_bytes(names.bytes, names.size, table);
}

/* `socket` holds the table, and `pid` says that there is a reply. */
struct op_error *op_symbol_helper_start(struct op_symbol_helper *helper, const char *kallsyms_path)
{
	*helper = (struct op_symbol_helper){ .socket = -1 };
	return NULL;
}

void op_symbol_helper_stop(struct op_symbol_helper *helper)
{
	if (OP_EXCHANGE(helper->pid, 0))
		op_close(&helper->socket);
}

bool op_symbol_helper_send(struct op_symbol_helper *helper, const struct op_symbol_job *job, int fd)
{
	if (OP_EXCHANGE(helper->pid, 1))
		return false;
	if (fd >= 0)
		fuzz_accepted(build_table(job, fd, &helper->socket));
	return true;
}

enum op_helper_news op_symbol_helper_receive(struct op_symbol_helper *helper, bool wait,
					     struct op_symbol_reply *reply)
{
	*reply = (struct op_symbol_reply){ OP_TAKE_FD(helper->socket), "it has no names" };
	return OP_EXCHANGE(helper->pid, 0) ? OP_HELPER_REPLIED : OP_HELPER_BUSY;
}
