/*
 * Which outer frames each anchor (see stack_memory.h) has been seen with. An anchor that has shown
 * two chains proves nothing about its callers. A zeroed set is empty.
 */
#ifndef OP_PIPELINE_ANCHORS_H
#define OP_PIPELINE_ANCHORS_H

#include "daemon/pipeline/unwind.h"

struct op_anchor {
	uint64_t chain, last_seen;
	bool repeated, ambiguous;
};
OP_MAP(op_anchors, uint64_t, struct op_anchor);

/* What was read of a thread's stack for its last sample. A zeroed one is nothing. */
struct op_last_reading {
	uint64_t anchor;
	OP_VEC(struct op_site *) sites; /* from the last in the window out */
};

/* Learn from a thread's next stack, and truncate it if it is inferred but cannot be believed. */
OP_MUST_CHECK struct op_error *op_anchors_add(struct op_anchors *anchors,
					      struct op_last_reading *last,
					      struct op_unwound *stack, uint64_t time);

/* OP_END_INFERRED if the anchor's chain can be believed, else the reason why not. */
enum op_ending op_anchors_verdict(const struct op_anchors *anchors, uint64_t anchor, bool is_weak);

/* Forget those last seen before `time`. */
void op_anchors_sweep(struct op_anchors *anchors, uint64_t time);

#endif
