/* The machine that we run on, as the pipeline sees it. */
#ifndef OP_LIVE_HOST_H
#define OP_LIVE_HOST_H

#include "daemon/live/jvms.h"
#include "daemon/live/procfs.h"

/* Where the host sends what it is asked for or told. */
struct op_host_links {
	struct op_record_sink sink; /* for descriptions of processes */
	struct op_jvms *jvms;	    /* NULL to attach to none */
	struct op_explainer explainer;
};

/* `links` must outlive the host. `descriptors_in_use` is how many are not free for images. */
struct op_host op_host_here(struct op_host_links *links, size_t descriptors_in_use);

/* Raise our own soft limit on descriptors as far as it goes. */
void op_host_raise_descriptor_limit(void);

#endif
