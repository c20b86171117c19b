/* What the session's manifest says of a run. */
#ifndef OP_LIVE_RUN_ROW_H
#define OP_LIVE_RUN_ROW_H

#include "daemon/live/recorder.h"

/* All but its times and its end. The text goes in `pool`. */
OP_MUST_CHECK struct op_error *op_run_describe(const struct op_recorder_request *request,
					       struct op_pool *pool, struct op_run *run);

/* Add the CPU's name and speed. Some kernels take 10 ms to tell, so start the command first. */
OP_MUST_CHECK struct op_error *op_run_describe_cpu(struct op_pool *pool, struct op_run *run);

#endif
