/* What is to be counted, and where. */
#ifndef OP_COUNTING_REQUEST_H
#define OP_COUNTING_REQUEST_H

#include "daemon/live/events.h"
#include "libop/base/parse.h"
#include "libop/session/model.h"

struct op_count_request {
	enum op_scope scope;
	const char *const *command; /* in other scopes it may be NULL, and only sets the length */
	op_id_vec pids, tids;	    /* one of these, for OP_SCOPE_PROCESSES */
	const char *cgroup;
	op_range_vec cpus; /* for a cgroup or the system; none for all */
	op_event_spec_vec events;
	bool per_thread, per_cpu;    /* the first only for OP_SCOPE_PROCESSES */
	uint64_t interval, duration; /* 0 for none */
};

static inline bool op_count_request_takes_whole_cpus(const struct op_count_request *request)
{
	return request->scope == OP_SCOPE_CGROUP || request->scope == OP_SCOPE_SYSTEM;
}

#endif
