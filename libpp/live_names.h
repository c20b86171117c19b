/* Functions whose ids last while a session grows and learns names. Private to libpp. */
#ifndef OP_PP_LIVE_NAMES_H
#define OP_PP_LIVE_NAMES_H

#include "libop/base/parse.h"
#include "libpp/places.h"

/* It starts zeroed. */
struct op_live_names {
	OP_VEC(struct op_function) functions;
	struct op_place_map ids;
	struct op_pool text;

	/* What holds until the session next changes: */
	struct op_places places;
	op_id_vec of_frame; /* the id plus 1, or 0 */
};

/* Call it first, and after each change to the session. */
OP_MUST_CHECK struct op_error *op_live_names_renew(struct op_live_names *names,
						   const struct op_session *session);
void op_live_names_free(struct op_live_names *names);

OP_MUST_CHECK struct op_error *op_live_names_of_frame(struct op_live_names *names, uint32_t frame,
						      uint32_t *function);

/* That of its innermost frame. An ending has OP_TRUNCATED, or else OP_NONE. */
OP_MUST_CHECK struct op_error *op_live_names_of_stack(struct op_live_names *names, uint32_t stack,
						      uint32_t *function);

#endif
