/* The steps of reading that the follower shares. Private to libop/session. */
#ifndef OP_SESSION_READER_PARTS_H
#define OP_SESSION_READER_PARTS_H

#include "libop/session/stored_files.h"

/* An op_table_visitor for the manifest, tasks and stacks. `context` is the session. */
OP_MUST_CHECK struct op_error *op_session_add_table(void *context, uint32_t epoch,
						    const struct op_table *table);

OP_MUST_CHECK struct op_error *op_session_check_ids(const struct op_session *session);

struct op_sample_walk {
	const struct op_session *session;
	op_sample_visitor *visit;
	void *context;
};

/* An op_table_visitor for the timeline. `context` is a `struct op_sample_walk`. */
OP_MUST_CHECK struct op_error *op_session_visit_samples(void *context, uint32_t epoch,
							const struct op_table *table);

#endif
