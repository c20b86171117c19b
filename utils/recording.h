/* What `opsis record` and operf do, once their options are read. */
#ifndef OP_UTILS_RECORDING_H
#define OP_UTILS_RECORDING_H

#include "daemon/live/recorder.h"
#include "utils/command.h"

struct op_record_order {
	struct op_recorder_request request; /* but for its store and its observer */
	char *store;			    /* --session-dir, or NULL */
	char *cgroup;
	uint32_t runs; /* 0 is 1 */
	bool quiet, verbose;
	bool is_operf; /* which has another default folder, and lines that scripts wait for */
};

void op_record_order_free(struct op_record_order *order);

/* Take the value of -F. Errors: OP_EUSAGE. */
OP_MUST_CHECK struct op_error *op_option_take_frequency(uint64_t *frequency, const char *value);

/* Set the scope of `request` from its pids, cgroup and command. Errors: OP_EUSAGE. */
OP_MUST_CHECK struct op_error *op_recording_choose_scope(struct op_recorder_request *request,
							 bool system_wide);

/* Record, and tell the user how it went. `status` is as for the `run` of a command. */
OP_MUST_CHECK struct op_error *op_record_order_run(struct op_record_order *order, int *status);

#endif
