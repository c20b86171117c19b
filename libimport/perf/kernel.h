/* The kernel that perf recorded on: whether its names and its vDSO can be had here. */
#ifndef OP_IMPORT_PERF_KERNEL_H
#define OP_IMPORT_PERF_KERNEL_H

#include "libimport/perf/origin.h"

/* Whether the recording says that it is from another host. */
bool op_perf_kernel_is_elsewhere(const struct op_perf_origin *origin);

/*
 * Turn perf's mapping of the kernel or of a module into the pipeline's. The kernel's comes first,
 * and sets `origin->kallsyms_path`. One that is of no use becomes OP_RECORD_IGNORED.
 */
OP_MUST_CHECK struct op_error *op_perf_kernel_map(struct op_perf_origin *origin,
						  struct op_record *record);

/* The vDSO that `record` maps. It lasts as long as `origin`. An error says why there is none. */
OP_MUST_CHECK struct op_error *op_perf_kernel_vdso(struct op_perf_origin *origin,
						   const struct op_record *record,
						   struct op_bytes *contents);

#endif
