/* A session of the regions in a Processor Trace. */
#ifndef OP_IMPORT_PT_SESSION_H
#define OP_IMPORT_PT_SESSION_H

#include "libimport/pt/trace.h"
#include "libop/session/writer.h"

/*
 * Write them as one more run, and add the number of markers to `*marks`.
 * Errors: those of op_pt_records_each() and of the writer; OP_ENOTFOUND if there are no markers.
 */
OP_MUST_CHECK struct op_error *op_pt_session_store(struct op_pt_trace *trace,
						   struct op_writer *writer, uint64_t *marks);

#endif
