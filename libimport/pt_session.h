/* A session of the regions in a Processor Trace. */
#ifndef OP_IMPORT_PT_SESSION_H
#define OP_IMPORT_PT_SESSION_H

#include "libimport/pt_trace.h"

/*
 * Replace the session in `store`, and add the number of markers to `*marks`.
 * Errors: those of op_pt_records_each() and of the store; OP_ENOTFOUND if there are no markers.
 */
OP_MUST_CHECK struct op_error *op_pt_session_store(struct op_pt_trace *trace, const char *store,
						   uint64_t *marks);

#endif
