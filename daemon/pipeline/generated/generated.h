/* Generated code in the recorded processes: following its announcements, and naming its samples. */
#ifndef OP_GENERATED_GENERATED_H
#define OP_GENERATED_GENERATED_H

#include "daemon/pipeline/generated/process_code.h"
#include "daemon/pipeline/tasks.h"

void op_generated_free(struct op_generated *generated);

/* What happens to a process. Most have no generated code, and `process->code` stays NULL. */
OP_MUST_CHECK struct op_error *op_generated_exec(struct op_generated *generated,
						 struct op_live_process *process);
OP_MUST_CHECK struct op_error *op_generated_fork(struct op_generated *generated,
						 struct op_live_process *child,
						 struct op_live_process *parent);
OP_MUST_CHECK struct op_error *op_generated_end(struct op_live_process *process, bool is_exec);

/* A mapping for which op_sources_is_marker() holds. */
OP_MUST_CHECK struct op_error *op_generated_mark(struct op_generated *generated,
						 struct op_live_process *process,
						 const struct op_record *record);
/* One that points to a trace. `*fd` is left alone, or set to -1, if that cannot be opened. */
OP_MUST_CHECK struct op_error *op_generated_open_trace(struct op_generated *generated,
						       struct op_live_process *process,
						       const char *path, int *fd);

/* Any other, before it is added to the process's space. It may narrow `may_hold`. */
OP_MUST_CHECK struct op_error *op_generated_map(struct op_generated *generated,
						struct op_live_process *process,
						struct op_mapping *mapping);

/* Follow all processes up to `now`, and hand the writer their images. */
OP_MUST_CHECK struct op_error *op_generated_settle(struct op_generated *generated,
						   const struct op_tasks *tasks, uint64_t now);
/* The same after the last record. It removes the files that are ours. */
OP_MUST_CHECK struct op_error *op_generated_finish(struct op_generated *generated,
						   const struct op_tasks *tasks);

/* After settling: go on in another session. Methods are placed anew as they are sampled. */
void op_generated_renew(struct op_generated *generated, const struct op_tasks *tasks,
			struct op_writer *writer);

#endif
