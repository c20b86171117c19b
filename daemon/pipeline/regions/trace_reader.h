/* Follows one trace while it is written, and gives its blocks back. Its bytes are not trusted. */
#ifndef OP_REGIONS_TRACE_READER_H
#define OP_REGIONS_TRACE_READER_H

#include "libop/base/map.h"
#include "libop/base/vec.h"
#include "libop/journal/trace_format.h"

struct op_lane {
	uint32_t number, tid;
	bool has_begun;
	uint64_t next, last_time; /* the entry to be read next, and the time of the one before */
	OP_VEC(struct op_trace_entry) entries;
	size_t taken; /* of those, by the reader's user, who keeps `waiting` up to date */
};

/* Set `fd`, which it owns, and zero the rest. */
struct op_trace_reader {
	int fd;
	OP_VEC(struct op_lane) lanes;
	struct op_index_map lane_ids;
	/* The lanes that have entries to be taken, each as { the time of its next, its number }. */
	OP_VEC(struct op_range) waiting;
	OP_VEC(struct op_trace_slot) slots;
	uint64_t read_at, told_at;
	uint64_t dropped; /* by the writer, since we began */
	uint64_t dropped_before, dropped_at;
};

/* Have the process write ITT calls. False if another recorder follows this trace. */
bool op_trace_reader_begin(struct op_trace_reader *reader, bool is_new);
/* Have it stop. */
void op_trace_reader_close(struct op_trace_reader *reader);

/* Add what is new to the lanes' entries. */
OP_MUST_CHECK struct op_error *op_trace_reader_read(struct op_trace_reader *reader, uint64_t now);

/* A lane that is new gets `tid`. The pointer lasts until the next call here. */
OP_MUST_CHECK struct op_error *op_trace_reader_lane(struct op_trace_reader *reader, uint32_t number,
						    uint32_t tid, struct op_lane **lane);

/* One that is among the `waiting`. */
static inline struct op_lane *op_trace_reader_waiting_lane(const struct op_trace_reader *reader,
							   struct op_range waiting)
{
	return &reader->lanes.at[*op_index_map_find(&reader->lane_ids, waiting.end)];
}

/* The thread has ended, and all its entries have been read. */
void op_trace_reader_end_thread(struct op_trace_reader *reader, uint32_t tid);

/* Whether its writer has let go of it. */
bool op_trace_reader_is_over(const struct op_trace_reader *reader);

void op_trace_reader_name(const struct op_trace_reader *reader, uint32_t name,
			  char text[OP_TRACE_NAME_LIMIT]);

#endif
