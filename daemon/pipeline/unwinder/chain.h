/* User stacks that the kernel walked by frame pointers, as for `perf record -g`. */
#ifndef OP_UNWINDER_CHAIN_H
#define OP_UNWINDER_CHAIN_H

#include "daemon/pipeline/unwinder/unwind.h"
#include "daemon/pipeline/unwinder/walk.h"

/*
 * Add the frames of `chain` to `result`, as far as they can be believed, and set its ending. Where
 * the walk has passed over a caller, a frame with no name stands for it.
 */
OP_MUST_CHECK struct op_error *op_chain_follow(struct op_walk *walk, struct op_bytes chain,
					       struct op_unwound *result);

#endif
