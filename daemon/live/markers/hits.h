/* The rings that breakpoints write to, read as marks. They are apart, so marks cost no samples. */
#ifndef OP_MARKERS_HITS_H
#define OP_MARKERS_HITS_H

#include "daemon/live/markers/breakpoint.h"

/* The tracer's word that a thread's breakpoints are closed. */
struct op_farewell {
	uint32_t pid, tid;
	uint64_t time, lost;
};

struct op_mark_hits {
	struct op_rings rings;
	bool counts_losses;
	int farewells; /* the pipe that they come through */
	/* Only hits between these times count. They may be set while another thread drains. */
	_Atomic uint64_t since, until;

	struct op_range blind; /* the latest time when a ring was full */
	struct op_index_map
		markers; /* the threads, as op_pair(pid, tid), that may be in a region */
	OP_VEC(struct op_mark_hit) batch;
};

/* `farewells` is the pipe's end for the tracer. Close `hits` even after a failure. */
OP_MUST_CHECK struct op_error *op_mark_hits_open(struct op_mark_hits *hits, int *farewells);
void op_mark_hits_close(struct op_mark_hits *hits);

/* Move all to `queue`, with OP_MARK_LOST for every thread that a full ring may have affected. */
OP_MUST_CHECK struct op_error *op_mark_hits_drain(struct op_mark_hits *hits,
						  struct op_queue *queue);

#endif
