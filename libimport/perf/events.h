/* perf's events as a session's. */
#ifndef OP_IMPORT_PERF_EVENTS_H
#define OP_IMPORT_PERF_EVENTS_H

#include "daemon/pipeline/playback.h"
#include "libimport/perf/container.h"
#include "libop/base/parse.h"

/*
 * Add the events of `file` that take samples to `playback`. `indexes` gets each event's index
 * there, or OP_NONE.
 */
OP_MUST_CHECK struct op_error *op_perf_events_add(struct op_perf_file *file,
						  struct op_playback *playback, op_id_vec *indexes);

static inline bool op_perf_event_has_call_graphs(const struct perf_event_attr *attr)
{
	return attr->sample_type & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER);
}

#endif
