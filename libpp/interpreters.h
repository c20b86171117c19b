/* Time in an interpreter hides the program that it runs. Private to libpp. */
#ifndef OP_PP_INTERPRETERS_H
#define OP_PP_INTERPRETERS_H

#include "libpp/assessment.h"

/* Add a note for each interpreter that has a large share of the samples. */
OP_MUST_CHECK struct op_error *op_note_interpreters(struct op_assessment *assessment,
						    const struct op_profile *profile);

#endif
