// SPDX-License-Identifier: MIT
/* The kinds of region, in the agents' traces and in sessions alike. */
#ifndef OP_BASE_REGION_KIND_H
#define OP_BASE_REGION_KIND_H

/* Sessions store these: add to them, and never renumber. */
enum op_region_kind {
	OP_REGION_TASK,
	OP_REGION_FRAME,
	OP_REGION_EVENT,
	OP_REGION_CALL,
	OP_REGION_MARK,
	/* These are instants. */
	OP_REGION_MARKER,
	OP_REGION_COUNTER,
	OP_REGION_SIGNED_COUNTER,
	OP_REGION_REAL_COUNTER, /* its values are the bits of doubles */
	OP_REGION_KINDS,
};

#endif
