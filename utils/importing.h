/* What `opsis import` and opimport share: telling the inputs' formats, and making one session. */
#ifndef OP_UTILS_IMPORTING_H
#define OP_UTILS_IMPORTING_H

#include "libimport/pt/raw.h"
#include "utils/source.h"

/* It starts zeroed. */
struct op_import_request {
	struct op_source source;
	/* For a raw trace: */
	char *program;
	struct op_pt_raw raw;
	bool describes_raw, has_mtc_period;
};

void op_import_request_free(struct op_import_request *request);

/* Make one session of the operands, in the store that the request's source names. */
OP_MUST_CHECK struct op_error *op_import_operands(struct op_import_request *request,
						  poptContext words);

#endif
