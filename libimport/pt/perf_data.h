/* The Processor Trace in a perf.data, and its sideband. */
#ifndef OP_IMPORT_PT_PERF_DATA_H
#define OP_IMPORT_PT_PERF_DATA_H

#include "libimport/pt/trace.h"

/* Whether `path` is a regular file of perf's that announces a trace. */
bool op_pt_perf_data_is_at(const char *path);

/*
 * A file that is cut short is read as far as it goes, with a warning.
 * Errors: OP_ECORRUPT, and OP_EUNSUPPORTED if it has no trace that can be decoded.
 */
OP_MUST_CHECK struct op_error *op_pt_perf_data_read(struct op_pt_trace *trace);

#endif
