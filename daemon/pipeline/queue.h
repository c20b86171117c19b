/* Records from several sources, put in order of time. A zeroed queue is empty. */
#ifndef OP_PIPELINE_QUEUE_H
#define OP_PIPELINE_QUEUE_H

#include "daemon/pipeline/record.h"

struct op_queued {
	struct op_range time; /* only its start is used, as the key of the sort */
	struct op_record *record;
	size_t size;
};

struct op_queue {
	OP_VEC(struct op_queued) items;
	size_t bytes;
};

/* Add a copy of `record` and of all that it points to. */
OP_MUST_CHECK struct op_error *op_queue_push(struct op_queue *queue,
					     const struct op_record *record);

/* Move the records up to and including time `until` to the end of `due`, in order. */
OP_MUST_CHECK struct op_error *op_queue_take(struct op_queue *queue, uint64_t until,
					     struct op_queue *due);

void op_queue_free(struct op_queue *queue);

#endif
