/* Why the samples fall short of the workload's CPU time. Private to libpp. */
#ifndef OP_PP_UNSAMPLED_H
#define OP_PP_UNSAMPLED_H

#include "libpp/assessment.h"

/* `sum` is of the qualities of all runs. */
OP_MUST_CHECK struct op_error *op_note_unsampled_time(struct op_assessment *assessment,
						      const struct op_session *session,
						      const struct op_quality *sum);

#endif
