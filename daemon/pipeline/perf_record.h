/* The kernel's perf records, decoded. */
#ifndef OP_PIPELINE_PERF_RECORD_H
#define OP_PIPELINE_PERF_RECORD_H

#include <linux/perf_event.h>

#include "daemon/pipeline/record.h"
#include "libop/base/cursor.h"

/* Every event of ours asks for these, with sample_id_all, so that any record can be placed. */
#define OP_PERF_COMMON_FIELDS                                                                      \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |            \
	 PERF_SAMPLE_CPU)

/* How the records of one recording are laid out. A zeroed one has no events. */
struct op_perf_layout {
	uint16_t machine; /* of the kernel */
	OP_VEC(struct perf_event_attr) events;
	struct op_index_map streams; /* from the kernel's ids to `events` */
};

void op_perf_layout_free(struct op_perf_layout *layout);

static inline struct perf_event_header op_perf_record_header(struct op_cursor *in)
{
	struct perf_event_header header = { .type = op_cursor_u32(in) };

	header.misc = op_cursor_u16(in);
	header.size = op_cursor_u16(in);
	return header;
}

/* Cut the trailer off the `body` of a record that is no sample, and put it in `record`. */
void op_perf_record_take_trailer(const struct op_perf_layout *layout, struct op_cursor *body,
				 struct op_record *record);

/*
 * Decode the record in `bytes`, header included, in the host's byte order. `record` points into
 * `bytes`. Errors: OP_ECORRUPT.
 */
OP_MUST_CHECK struct op_error *op_perf_record_decode(const struct op_perf_layout *layout,
						     struct op_bytes bytes,
						     struct op_record *record);

#endif
