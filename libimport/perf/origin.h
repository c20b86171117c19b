/* The machine that perf recorded on: finding the very code that ran there, here and later. */
#ifndef OP_IMPORT_PERF_ORIGIN_H
#define OP_IMPORT_PERF_ORIGIN_H

#include <sys/types.h>

#include "daemon/pipeline/queue.h"
#include "libimport/perf/container.h"

/* Set the first two, and zero the rest. */
struct op_perf_origin {
	struct op_perf_file *file;
	const char *root; /* put before the paths of programs; may be NULL */

	struct op_pool text;
	uint64_t time_to_1970;
	struct op_range recorded; /* since 1970; the end is the latest that it can be */
	bool is_going_on;
	uid_t owner;

	/* See kernel.h: */
	struct op_queue our_kernel;
	const char *kallsyms_path;
	uint64_t kernel_mappings;
	bool is_our_build, is_our_boot;
};

void op_perf_origin_free(struct op_perf_origin *origin);

/* The host for a recording whose first record has the time `start`. `origin` must outlive it. */
struct op_host op_perf_origin_host(struct op_perf_origin *origin, uint64_t start);

/* The path of perf's copy of a file, or NULL if there is none. `part` is "elf", for one. */
const char *op_perf_cached(struct op_perf_origin *origin, const struct op_build_id *id,
			   const char *part);

#endif
