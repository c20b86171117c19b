#include "libpp/live_names.h"

struct op_error *op_live_names_renew(struct op_live_names *names, const struct op_session *session)
{
	op_places_free(&names->places);
	names->places = (struct op_places){ 0 };
	names->of_frame.count = 0;
	OP_TRY(op_vec_extend(&names->of_frame, session->frames.count));
	return op_places_init(&names->places, session, (struct op_place_options){ 0 });
}

void op_live_names_free(struct op_live_names *names)
{
	op_vec_free(&names->functions);
	op_place_map_free(&names->ids);
	op_pool_free(&names->text);
	op_places_free(&names->places);
	op_vec_free(&names->of_frame);
}

static struct op_error *id_of(struct op_live_names *names, struct op_function function,
			      uint32_t *id)
{
	uint32_t *known;

	OP_TRY_ALLOC(function.symbol = op_pool_string(&names->text, function.symbol));
	OP_TRY(op_place_map_slot(
		&names->ids, (struct op_place_key){ function.image, (uintptr_t)function.symbol },
		(uint32_t)names->functions.count, &known));
	*id = *known;
	return *id == names->functions.count ? op_vec_push(&names->functions, function) : NULL;
}

struct op_error *op_live_names_of_frame(struct op_live_names *names, uint32_t frame,
					uint32_t *function)
{
	struct op_places *places = &names->places;
	struct op_place_chain chain;

	if (names->of_frame.at[frame]) {
		*function = names->of_frame.at[frame] - 1;
		return NULL;
	}
	OP_TRY(op_places_find(places, places->session->frames.at[frame], &chain));
	OP_TRY(id_of(names, places->functions.at[chain.at[0].function], function));
	names->of_frame.at[frame] = *function + 1;
	return NULL;
}

struct op_error *op_live_names_of_stack(struct op_live_names *names, uint32_t stack,
					uint32_t *function)
{
	if (stack >= OP_FIRST_STACK)
		return op_live_names_of_frame(names, names->places.session->stacks.at[stack].frame,
					      function);
	*function = OP_NONE;
	return op_ending_is_truncated(stack)
		       ? id_of(names, (struct op_function){ OP_NONE, OP_TRUNCATED }, function)
		       : NULL;
}
