#include "libimport/pt/trace.h"

#include <sys/mman.h>
#include <sys/stat.h>

#include "libop/base/file.h"

struct op_error *op_pt_trace_map(struct op_pt_trace *trace)
{
	OP_AUTO_CLOSE int fd = -1;
	struct stat status;

	OP_TRY(op_file_open_regular(trace->path, &fd));
	if (fstat(fd, &status))
		return op_error_errno("cannot read %s", trace->path);
	if (!status.st_size)
		return op_error_new(OP_ECORRUPT, "%s is empty", trace->path);
	void *bytes = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (bytes == MAP_FAILED)
		return op_error_errno("cannot read %s", trace->path);
	trace->file = (struct op_bytes){ bytes, (size_t)status.st_size };
	return NULL;
}

void op_pt_trace_free(struct op_pt_trace *trace)
{
	if (trace->file.at)
		munmap((void *)trace->file.at, trace->file.size);
	op_queue_free(&trace->sideband);
	op_vec_free(&trace->switches);
	op_vec_free(&trace->pieces);
	op_vec_free(&trace->cuts);
}
