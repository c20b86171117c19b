/* Which functions of two profiles are the same one, across rebuilds. */
#ifndef OP_PP_MATCHING_H
#define OP_PP_MATCHING_H

#include "libpp/profile.h"
#include "libpp/statistics.h"

struct op_match {
	const char *symbol; /* mangled, less any suffix; or in square brackets */
	const char *name;   /* what it was matched by: `symbol` as OP_NAME_STABLE */
	/* Where it is, in the later session if it is in both. OP_NONE for OP_TRUNCATED. */
	enum op_side side;
	uint32_t image;
};

struct op_matching {
	OP_VEC(struct op_match) all;
	op_id_vec ids[OP_SIDES]; /* of the match of each function of a profile */
	struct op_pool text;
};

/* `matching` starts zeroed. Free it even after a failure. */
OP_MUST_CHECK struct op_error *op_matching_find(struct op_matching *matching,
						const struct op_profile profiles[OP_SIDES]);
void op_matching_free(struct op_matching *matching);

#endif
