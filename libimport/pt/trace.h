/* A recording of Intel Processor Trace, whatever file it came in. */
#ifndef OP_IMPORT_PT_TRACE_H
#define OP_IMPORT_PT_TRACE_H

#include "daemon/pipeline/queue.h"
#include "libop/base/explainer.h"
#include "pt/decode/trace_clock.h"

/* A stream is the trace of one CPU or of one thread, and has its number. */
struct op_pt_piece {
	uint32_t stream;
	uint64_t offset; /* in the stream */
	struct op_bytes bytes;
};

/* From `time` on, the stream is this thread's. */
struct op_pt_switch {
	uint64_t time;
	uint32_t stream, pid, tid;
};

/* It starts zeroed, but for the first three. */
struct op_pt_trace {
	const char *path;
	const char *root; /* put before the paths of programs; may be NULL */
	struct op_explainer warner;

	struct op_bytes file;
	struct op_pt_rates rates;
	struct op_queue sideband;
	OP_VEC(struct op_pt_switch) switches;
	OP_VEC(struct op_pt_piece) pieces;
	OP_VEC(struct op_pt_piece) cuts; /* without bytes: the kernel dropped some here */
};

/* Map the file at `trace->path`. */
OP_MUST_CHECK struct op_error *op_pt_trace_map(struct op_pt_trace *trace);
void op_pt_trace_free(struct op_pt_trace *trace);

#endif
