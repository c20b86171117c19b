/* The files of `perf record`, and its pipe format, read once from start to end. */
#ifndef OP_IMPORT_PERF_CONTAINER_H
#define OP_IMPORT_PERF_CONTAINER_H

#include <zstd.h>

#include "daemon/pipeline/perf_record.h"
#include "libimport/perf/facts.h"
#include "libop/base/buffer.h"
#include "libop/base/explainer.h"

/* Some of the records that perf adds to the kernel's. */
enum {
	OP_PERF_FIRST_OWN_RECORD = 64,
	OP_PERF_END_OF_ROUND = 68,
	OP_PERF_TRACE_INFO = 70,
	OP_PERF_TRACE = 71,
};

struct op_perf_entry {
	struct perf_event_header header;
	struct op_bytes bytes; /* with the header */
	struct op_cursor body;
	uint64_t end; /* in the file; an OP_PERF_TRACE's packets start there */
};

/* Bytes on their way to being records. */
struct op_perf_window {
	struct op_buffer buffer;
	size_t taken;
};

/* It starts zeroed. In the pipe format, `layout` and `facts` fill as records are read. */
struct op_perf_file {
	const char *name;
	struct op_perf_layout layout;
	struct op_perf_facts facts;
	bool is_cut_short;
	int fd;

	/* Private: */
	uint64_t position, end; /* of the next record, and of all; the end may be UINT64_MAX */
	uint64_t trailing;	/* bytes after the last record that belong to it */
	const char *flaw;
	struct op_perf_window plain, unpacked;
	ZSTD_DCtx *zstd;
	ZSTD_inBuffer packed;
};

/* Whether a file, pipe or socket starts as one of perf's. It waits for bytes, but takes none. */
bool op_perf_data_comes_from(int fd);

/*
 * It borrows `fd` and `name`. Close it even after a failure.
 * Errors: OP_ECORRUPT, OP_EUNSUPPORTED, OP_ESYSTEM.
 */
OP_MUST_CHECK struct op_error *op_perf_file_open(struct op_perf_file *file, int fd,
						 const char *name);
void op_perf_file_close(struct op_perf_file *file);

/*
 * The next record, unpacked. It lasts until the next call. `entry->bytes.size` is 0 at the end, and
 * at a cut or at damage, which `warner` is told of.
 */
OP_MUST_CHECK struct op_error *op_perf_file_next(struct op_perf_file *file,
						 const struct op_explainer *warner,
						 struct op_perf_entry *entry);

#endif
