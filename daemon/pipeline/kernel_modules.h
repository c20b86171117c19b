/* The running kernel's modules, which may come and go during a recording. */
#ifndef OP_PIPELINE_KERNEL_MODULES_H
#define OP_PIPELINE_KERNEL_MODULES_H

#include "daemon/pipeline/record.h"

#define OP_MODULES_PATH "/proc/modules"

struct op_kernel_module {
	struct op_range addresses;
	const char *name;
};

/* Those that a sink has been told of. It starts zeroed. */
struct op_kernel_modules {
	OP_VEC(struct op_kernel_module) all;
	char *text;
};

void op_kernel_modules_free(struct op_kernel_modules *modules);

/*
 * Tell `sink` how the list at `path` differs from `known`, as mappings from `time` on. What has
 * been unloaded is mapped over with a module that has no names.
 */
OP_MUST_CHECK struct op_error *op_kernel_modules_update(struct op_kernel_modules *known,
							const char *path, uint64_t time,
							struct op_record_sink sink);

#endif
