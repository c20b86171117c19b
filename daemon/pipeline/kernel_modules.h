/* The running kernel's modules, which may come and go during a recording. */
#ifndef OP_PIPELINE_KERNEL_MODULES_H
#define OP_PIPELINE_KERNEL_MODULES_H

#include "daemon/pipeline/record.h"

struct op_kernel_module {
	struct op_range addresses;
	const char *name;
	struct op_build_id build_id;
};

/* Those that a sink has been told of. It starts zeroed. */
struct op_kernel_modules {
	OP_VEC(struct op_kernel_module) all;
	char *text, *event_count;
};

void op_kernel_modules_free(struct op_kernel_modules *modules);

/*
 * Tell `sink` how the kernel's list differs from `known`, as mappings from `time` on. What has been
 * unloaded is mapped over with a module that has no names. Call it between reading samples and
 * naming them: those from before `time` in a range that has changed then get no name. It is cheap
 * while nothing changes. `root` has /proc and /sys in it, and is "" outside tests.
 */
OP_MUST_CHECK struct op_error *op_kernel_modules_update(struct op_kernel_modules *known,
							const char *root, uint64_t time,
							struct op_record_sink sink);

#endif
