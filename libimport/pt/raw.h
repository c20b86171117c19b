/* A file of nothing but one thread's Processor Trace packets. */
#ifndef OP_IMPORT_PT_RAW_H
#define OP_IMPORT_PT_RAW_H

#include "libimport/pt/trace.h"

/* What the user must tell of such a trace. */
struct op_pt_raw {
	const char *program;	   /* the file that holds the marker routines */
	uint64_t load_address;	   /* of its first byte; 0 for where it was linked */
	uint64_t tsc_hz;	   /* not 0 */
	struct op_pt_rates ratios; /* those for MTC and CYC packets */
};

OP_MUST_CHECK struct op_error *op_pt_raw_read(struct op_pt_trace *trace,
					      const struct op_pt_raw *raw);

#endif
