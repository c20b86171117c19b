/* Finding the caller of a frame that has no rule. A guess counts only if the code bears it out. */
#ifndef OP_UNWINDER_GUESS_H
#define OP_UNWINDER_GUESS_H

#include "daemon/pipeline/unwinder/walk.h"

/* Step `walk` from `site` to its caller, if one is found. */
OP_MUST_CHECK struct op_error *op_guess_caller(struct op_walk *walk, struct op_site *site,
					       bool *found);

#endif
