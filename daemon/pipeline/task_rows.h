/* The session's rows for processes and threads. Only those that matter get one. */
#ifndef OP_PIPELINE_TASK_ROWS_H
#define OP_PIPELINE_TASK_ROWS_H

#include "daemon/pipeline/tasks.h"

/* Give a process its id in the session, unless it has one. */
OP_MUST_CHECK struct op_error *op_tasks_store_process(struct op_tasks *tasks,
						      struct op_live_process *process);

/* Give a thread and its process their ids in the session. */
OP_MUST_CHECK struct op_error *op_tasks_give_id(struct op_tasks *tasks,
						struct op_live_thread *thread);

/* The same for a thread that has a sample. */
OP_MUST_CHECK struct op_error *op_tasks_store(struct op_tasks *tasks,
					      struct op_live_thread *thread);

/* Bring the row up to date, if there is one. */
OP_MUST_CHECK struct op_error *op_tasks_rewrite_process(struct op_tasks *tasks,
							struct op_live_process *process);
OP_MUST_CHECK struct op_error *op_tasks_rewrite_thread(struct op_tasks *tasks,
						       struct op_live_thread *thread);

/* Go on in another session, whose run is `run`. Tasks are stored anew once they matter. */
OP_MUST_CHECK struct op_error *op_tasks_renew(struct op_tasks *tasks, struct op_writer *writer,
					      uint32_t run);

#endif
