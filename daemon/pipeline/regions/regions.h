/* The regions of live processes: from their traces and from records of marks, to the pairing. */
#ifndef OP_REGIONS_REGIONS_H
#define OP_REGIONS_REGIONS_H

#include "daemon/pipeline/tasks.h"

/* Whether a mapping of this path points to a trace. */
bool op_regions_is_beacon(const char *path);
OP_MUST_CHECK struct op_error *op_regions_take_beacon(struct op_tasks *tasks,
						      const struct op_record *record);
OP_MUST_CHECK struct op_error *op_regions_take_mark(struct op_tasks *tasks,
						    const struct op_record *record);

/* Follow a process's traces up to `time`. Call it before any record of that time is taken. */
OP_MUST_CHECK struct op_error *op_regions_advance(struct op_tasks *tasks, uint32_t pid,
						  uint64_t time);

/* The same for all. With `is_last`, what is still open counts as unended. */
OP_MUST_CHECK struct op_error *op_regions_settle(struct op_tasks *tasks, uint64_t time,
						 bool is_last);

/* End a session of a series at `time`. Each open region leaves there the part that lies in it. */
OP_MUST_CHECK struct op_error *op_regions_split(struct op_tasks *tasks, uint64_t time);

/* After op_tasks_renew(): carry the rest of each into the next session. */
OP_MUST_CHECK struct op_error *op_regions_renew(struct op_tasks *tasks);

OP_MUST_CHECK struct op_error *op_regions_end_thread(struct op_tasks *tasks,
						     struct op_live_thread *thread);
OP_MUST_CHECK struct op_error *op_regions_end_process(struct op_tasks *tasks,
						      struct op_live_process *process);
void op_process_regions_close(struct op_process_regions *regions);

#endif
