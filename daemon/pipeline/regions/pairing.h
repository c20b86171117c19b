/* Begins and ends in, regions out. What cannot be paired is counted, and has no duration. */
#ifndef OP_REGIONS_PAIRING_H
#define OP_REGIONS_PAIRING_H

#include "libop/base/map.h"
#include "libop/journal/mark.h"
#include "libop/journal/trace_format.h"
#include "libop/session/writer.h"

/* A step, with the session's ids of its thread and name. */
struct op_region_step {
	struct op_range time; /* only its start counts; it is a range so that steps can be sorted */
	uint64_t value;
	uint32_t thread, name;
	enum op_step step;
	enum op_region_kind kind;
};

struct op_open_region {
	uint64_t start, key;
	uint32_t thread, name; /* the thread is OP_NONE if it ended in an earlier session */
	enum op_region_kind kind;
	bool is_split;
};
OP_MAP(op_open_region_map, uint64_t, struct op_open_region);

/* Those that a thread is in, and those of a process that any thread may end. Both start zeroed. */
struct op_thread_regions {
	OP_VEC(struct op_open_region) open;
	uint64_t span_start; /* or 0 */
};

struct op_shared_regions {
	struct op_open_region_map open;
	uint64_t lost_at; /* one that began by then may have lost its end, and a new begin */
};

/* Set the first two, and zero the rest. */
struct op_pairing {
	struct op_writer *writer;
	const struct op_run *run;
	OP_VEC(struct op_region_name) names;
	OP_VEC(uint32_t) changed; /* names whose counts have, perhaps twice */
	struct op_index_map name_ids;
	uint32_t mark_names[OP_MARK_REGIONS]; /* each plus 1, once it is known */
	struct op_pool text;
	uint64_t lost, unflushed;
	uint64_t series_start; /* 0 in the first session */
};

/* What happened before this is no part of the recording. */
static inline uint64_t op_pairing_origin(const struct op_pairing *pairing)
{
	return pairing->series_start ?: pairing->run->start;
}

void op_pairing_free(struct op_pairing *pairing);

/* `*name` is an index into `names`. */
OP_MUST_CHECK struct op_error *op_pairing_name(struct op_pairing *pairing, enum op_region_kind kind,
					       const char *text, uint32_t *name);
OP_MUST_CHECK struct op_error *op_pairing_mark_name(struct op_pairing *pairing, uint32_t number,
						    uint32_t *name);

/* A thread's steps come in order, and so do a process's shared ones. */
OP_MUST_CHECK struct op_error *op_pairing_take(struct op_pairing *pairing,
					       struct op_thread_regions *own,
					       const struct op_region_step *step);
OP_MUST_CHECK struct op_error *op_pairing_take_shared(struct op_pairing *pairing,
						      struct op_shared_regions *shared,
						      const struct op_region_step *step);

/* Count all that are open as unended, and free them. */
OP_MUST_CHECK struct op_error *op_pairing_break(struct op_pairing *pairing,
						struct op_thread_regions *own);
OP_MUST_CHECK struct op_error *op_pairing_break_shared(struct op_pairing *pairing,
						       struct op_shared_regions *shared);

/* A session ends at `time`: store the part of `open` that lies in it, and leave the rest open. */
OP_MUST_CHECK struct op_error *op_pairing_split(struct op_pairing *pairing,
						struct op_open_region *open, uint64_t time);

/* Go on in another session. The caller sees to the threads of open regions. */
void op_pairing_renew(struct op_pairing *pairing, struct op_writer *writer);

/* Hand the writer the counts that have changed. */
OP_MUST_CHECK struct op_error *op_pairing_settle(struct op_pairing *pairing);

#endif
