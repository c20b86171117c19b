/*
 * An unwind rule for x86 code whose function's start is not known, as in stripped assembly: what
 * the code will do to the stack on its way from here to a return.
 */
#ifndef OP_UNWINDER_EPILOGUE_H
#define OP_UNWINDER_EPILOGUE_H

#include "daemon/pipeline/unwinder/arch.h"
#include "libop/base/pool.h"

struct op_epilogue {
	const struct op_rule *rule; /* NULL if no return was found, or two disagree */
	/* Then a callee that never returns may have led the reading into another function. */
	bool passes_calls;
};

/* Read on from `offset`, within `code`. The rule is interned in `pool`. Errors: OP_ENOMEM. */
OP_MUST_CHECK struct op_error *op_epilogue_read(const struct op_arch *arch, struct op_bytes code,
						size_t offset, bool follows_call,
						struct op_pool *pool, struct op_epilogue *epilogue);

#endif
