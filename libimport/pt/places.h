/* Where the marker tables lie in the processes of a trace, as time goes on. */
#ifndef OP_IMPORT_PT_PLACES_H
#define OP_IMPORT_PT_PLACES_H

#include "libimport/pt/trace.h"
#include "pt/decode/meaning.h"

OP_MAP(op_pt_file_map, const char *, struct op_pt_tables);
OP_MAP(op_pt_process_map, uint32_t, op_pt_place_vec);

/* It starts zeroed, but for `trace`. */
struct op_pt_places {
	const struct op_pt_trace *trace;
	struct op_pool paths;
	struct op_pt_file_map files; /* by their paths in that pool */
	struct op_pt_process_map processes;
	struct op_index_map blocks; /* of addresses that ever hold a table, in any process */
	size_t unread_files;
};

void op_pt_places_free(struct op_pt_places *places);

/* Search the files of all the trace's mappings. One that cannot be read is warned of. */
OP_MUST_CHECK struct op_error *op_pt_places_survey(struct op_pt_places *places);

/* After that: false if `address` is never a slot. */
bool op_pt_places_may_hold(const struct op_pt_places *places, uint64_t address);

/* Take the trace's sideband, in order of time. */
OP_MUST_CHECK struct op_error *op_pt_places_follow(struct op_pt_places *places,
						   const struct op_record *record);

/* As of the last of those: the tables of a process, or NULL if it has none. */
const op_pt_place_vec *op_pt_places_of(const struct op_pt_places *places, uint32_t pid);

#endif
