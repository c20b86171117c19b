/* A trace as the records that the pipeline takes: its sideband, and each thread's marks. */
#ifndef OP_IMPORT_PT_RECORDS_H
#define OP_IMPORT_PT_RECORDS_H

#include "libimport/pt/trace.h"

typedef struct op_error *op_record_taker(void *context, const struct op_record *record);

/*
 * Records come in order of time, and only once the whole trace has been decoded.
 * Errors: those of `take`, OP_EUNSUPPORTED, and OP_ENOTFOUND if no program has marker routines.
 */
OP_MUST_CHECK struct op_error *op_pt_records_each(struct op_pt_trace *trace, op_record_taker *take,
						  void *context);

#endif
