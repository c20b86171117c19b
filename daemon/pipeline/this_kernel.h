/* The kernel that this process runs on. */
#ifndef OP_PIPELINE_THIS_KERNEL_H
#define OP_PIPELINE_THIS_KERNEL_H

#include "daemon/pipeline/kernel_modules.h"

#define OP_KALLSYMS_PATH "/proc/kallsyms"

/* All 64-bit processes have the same one, so ours serves even for those that have gone. */
struct op_bytes op_this_kernel_vdso(void);

struct op_build_id op_this_kernel_build_id(void);
/* From a file of notes in /sys. */
struct op_build_id op_this_kernel_build_id_in(const char *path);

/* The mappings of its text and of its modules; none if their addresses are hidden. */
OP_MUST_CHECK struct op_error *op_this_kernel_describe(struct op_record_sink sink,
						       struct op_kernel_modules *modules);

#endif
