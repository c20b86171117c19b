/*
 * Which caller each anchor (see stack_memory.h), and each frame past one, has been read with. One
 * that has shown two callers proves nothing about its callers. A zeroed set is empty.
 */
#ifndef OP_UNWINDER_ANCHORS_H
#define OP_UNWINDER_ANCHORS_H

#include "daemon/pipeline/unwinder/unwind.h"

/* The key of a frame is a hash of its thread, its place on the stack and its site. */
struct op_read_frame {
	uint64_t caller; /* a key; 0 in a root */
	uint64_t last_seen;
	bool repeated, ambiguous;
};
OP_MAP(op_anchors, uint64_t, struct op_read_frame);

/* What was read of a thread's stack for its last sample. A zeroed one is nothing. */
struct op_last_reading {
	uint64_t anchor;
	OP_VEC(struct op_site *) sites; /* from the last in the window out */
};

/* Learn from a thread's next stack, and truncate it if it is inferred but cannot be believed. */
OP_MUST_CHECK struct op_error *op_anchors_add(struct op_anchors *anchors,
					      struct op_last_reading *last,
					      const struct op_record *sample,
					      struct op_unwound *stack);

/* OP_END_INFERRED if the anchor's callers can still be believed, else the reason why not. */
enum op_ending op_anchors_verdict(const struct op_anchors *anchors, uint64_t anchor, bool is_weak);

/* Forget those last seen before `time`. */
void op_anchors_sweep(struct op_anchors *anchors, uint64_t time);

#endif
