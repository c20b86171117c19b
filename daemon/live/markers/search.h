/* Where a process needs breakpoints. Each file is searched once, however many map it. */
#ifndef OP_MARKERS_SEARCH_H
#define OP_MARKERS_SEARCH_H

#include "daemon/live/markers/breakpoint.h"
#include "daemon/live/markers/notice.h"
#include "libop/base/pool.h"
#include "pt/decode/meaning.h"

/* A thread has four debug registers, and the loader's hook takes one. */
enum {
	OP_MARK_JUMPS_MAX = 3
};

struct op_marker_places {
	/* The loader calls this before new libraries run, and after old ones have gone; or 0. */
	struct op_runtime_addr loader_hook;
	size_t count;
	struct op_marker_place {
		struct op_mark_jump jump;
		const char *path; /* it lasts as long as the search */
		/* For Processor Trace. A table that is missing has no slots. */
		struct op_pt_place marks, bytes;
		struct op_range
			routines; /* offsets in the file; empty if no filter can name them */
	} at[OP_MARK_JUMPS_MAX];
};

bool op_marker_places_have(const struct op_marker_places *places, const struct op_mark_jump *jump);

struct op_searched_file {
	struct op_pt_tables tables;
	struct op_file_offset loader_hook; /* or 0 */
	const char *path;
};

struct op_file_version {
	uint64_t device, inode, changed_at;
};
OP_MAP(op_searched_files, struct op_file_version, struct op_searched_file);

/* A zeroed one knows no files. */
struct op_marker_search {
	struct op_searched_files files;
	struct op_pool paths;
};

void op_marker_search_free(struct op_marker_search *search);

/* Update `places` from the maps of `tid`. `notifier` hears of routines that get no breakpoint. */
OP_MUST_CHECK struct op_error *op_marker_search(struct op_marker_search *search, uint32_t tid,
						struct op_notifier *notifier,
						struct op_marker_places *places);

#endif
