/* The machine that we run on, as the pipeline sees it. */
#ifndef OP_LIVE_HOST_H
#define OP_LIVE_HOST_H

#include "daemon/live/procfs.h"

/*
 * Descriptions of processes go to `*sink`, which must outlive the host. `descriptors_in_use` is how
 * many are not free for images.
 */
struct op_host op_host_here(struct op_record_sink *sink, size_t descriptors_in_use);

/* Raise our own soft limit on descriptors as far as it goes. */
void op_host_raise_descriptor_limit(void);

/* Records for the kernel's text and modules. There are none if their addresses are hidden. */
OP_MUST_CHECK struct op_error *op_host_describe_kernel(struct op_record_sink sink);

#endif
