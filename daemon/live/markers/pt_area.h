/* One thread's AUX area, read as marks. It only touches memory, so tests can make one up. */
#ifndef OP_MARKERS_PT_AREA_H
#define OP_MARKERS_PT_AREA_H

#include <linux/perf_event.h>

#include "pt/decode/meaning.h"

/* The time-stamp counter and CLOCK_MONOTONIC, read together. */
struct op_pt_instant {
	uint64_t tsc, time;
};

/* Set the first four, and zero the rest. It must not move once it is open. */
struct op_pt_area {
	struct perf_event_mmap_page *control; /* the ring of records is at its data_offset */
	const uint8_t *bytes;
	struct op_pt_sink sink;
	struct op_pt_instant since; /* before all that is unread */

	op_pt_place_vec places; /* the caller may change them between reads */
	struct op_pt_instant until;
	struct op_pt_packets *packets;
	struct op_pt_sequence sequence;
	uint64_t latest; /* time of a mark */
};

/* `rates` must leave times in ticks. Close `area` even after a failure. */
OP_MUST_CHECK struct op_error *op_pt_area_open(struct op_pt_area *area,
					       const struct op_pt_rates *rates);
void op_pt_area_close(struct op_pt_area *area);

/*
 * Decode what the kernel has published, which all happened before `until`. If `*was_cut`, the sink
 * has had OP_MARK_LOST, and the kernel may have disabled the event.
 */
OP_MUST_CHECK struct op_error *op_pt_area_read(struct op_pt_area *area, struct op_pt_instant until,
					       bool *was_cut);

/* Hand over the bytes that are still held. `is_early` if more marks may have been missed. */
OP_MUST_CHECK struct op_error *op_pt_area_finish(struct op_pt_area *area, bool is_early);

#endif
