/* Samples by function and by address: what annotation starts from. */
#ifndef OP_PP_HOT_FUNCTIONS_H
#define OP_PP_HOT_FUNCTIONS_H

#include "libpp/profile.h"

/* Costs are kept in columns, such as one for each thread. A `struct op_cost *` has one for each. */
struct op_spot {
	struct op_frame frame;
	uint32_t column;
	struct op_cost cost;
};

struct op_hot_function {
	struct op_function function;
	struct op_cost *costs;
	OP_VEC(struct op_spot) spots; /* once arranged, by image and offset */
};

struct op_hot_functions {
	struct op_places places;
	size_t columns;
	OP_VEC(struct op_hot_function) all;
	struct op_cost *totals;
};

/* `hot` starts zeroed. Free it even after a failure. */
OP_MUST_CHECK struct op_error *op_hot_functions_init(struct op_hot_functions *hot,
						     const struct op_session *session,
						     size_t columns);
void op_hot_functions_free(struct op_hot_functions *hot);

OP_MUST_CHECK struct op_error *op_hot_functions_add(struct op_hot_functions *hot,
						    struct op_spot spot);

/*
 * In place of those two: gather the samples that `profile` was made of. Those of a grid have its
 * columns, and each weighs 1. Others have one column, so they should be of one event.
 */
OP_MUST_CHECK struct op_error *op_hot_functions_populate(struct op_hot_functions *hot,
							 const struct op_profile *profile);

/* Drop those with no spots, and put the hottest first. Nothing may be added after that. */
void op_hot_functions_arrange(struct op_hot_functions *hot);

/* False for unnamed samples outside any image, whose offsets mean nothing to a reader. */
bool op_hot_function_has_code(const struct op_hot_functions *hot,
			      const struct op_hot_function *function);

/* Zeroed costs; NULL when memory runs out. */
struct op_cost *op_costs_new(struct op_pool *pool, size_t columns);

void op_costs_add(struct op_cost *sum, const struct op_cost *more, size_t columns);
uint64_t op_costs_samples(const struct op_cost *costs, size_t columns);

/* For sorting, with the heaviest first: by the first column in which they differ. */
int op_costs_compare(const struct op_cost *a, const struct op_cost *b, size_t columns);

#endif
