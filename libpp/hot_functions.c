#include "libpp/hot_functions.h"

#include "libpp/tally.h"

struct op_cost *op_costs_new(struct op_pool *pool, size_t columns)
{
	struct op_cost *costs = op_pool_alloc(pool, columns * sizeof(*costs));

	return costs ? memset(costs, 0, columns * sizeof(*costs)) : NULL;
}

void op_costs_add(struct op_cost *sum, const struct op_cost *more, size_t columns)
{
	for (size_t i = 0; i < columns; i++)
		op_cost_add(&sum[i], more[i]);
}

uint64_t op_costs_samples(const struct op_cost *costs, size_t columns)
{
	uint64_t samples = 0;

	for (size_t i = 0; i < columns; i++)
		samples += costs[i].samples;
	return samples;
}

int op_costs_compare(const struct op_cost *a, const struct op_cost *b, size_t columns)
{
	for (size_t i = 0; i < columns; i++)
		if (a[i].weight != b[i].weight)
			return OP_COMPARE(b[i].weight, a[i].weight);
	return 0;
}

struct op_error *op_hot_functions_init(struct op_hot_functions *hot,
				       const struct op_session *session, size_t columns)
{
	hot->columns = columns;
	OP_TRY(op_places_init(&hot->places, session, (struct op_place_options){ 0 }));
	OP_TRY_ALLOC(hot->totals = op_costs_new(&hot->places.text, columns));
	return NULL;
}

void op_hot_functions_free(struct op_hot_functions *hot)
{
	op_vec_each(function, &hot->all)
		op_vec_free(&function->spots);
	op_vec_free(&hot->all);
	op_places_free(&hot->places);
}

struct op_error *op_hot_functions_add(struct op_hot_functions *hot, struct op_spot spot)
{
	struct op_place_chain chain;

	OP_TRY(op_places_find(&hot->places, spot.frame, &chain));
	uint32_t id = chain.at[0].function;
	OP_TRY(op_vec_extend(&hot->all, (size_t)id + 1));

	struct op_hot_function *function = &hot->all.at[id];
	if (!function->costs) {
		function->function = hot->places.functions.at[id];
		OP_TRY_ALLOC(function->costs = op_costs_new(&hot->places.text, hot->columns));
	}
	op_cost_add(&function->costs[spot.column], spot.cost);
	op_cost_add(&hot->totals[spot.column], spot.cost);
	return op_vec_push(&function->spots, spot);
}

/* Shares are then of what is left. */
static void keep_taken(struct op_hot_functions *hot, const struct op_grid_request *request)
{
	memset(hot->totals, 0, hot->columns * sizeof(*hot->totals));
	op_vec_each(function, &hot->all) {
		if (function->spots.count &&
		    request->takes(request->context, function->function.symbol))
			op_costs_add(hot->totals, function->costs, hot->columns);
		else
			function->spots.count = 0;
	}
}

struct op_error *op_hot_functions_populate(struct op_hot_functions *hot,
					   const struct op_profile *profile)
{
	OP_AUTO_CLEAR(op_tally_free) struct op_tally tally = { 0 };
	const struct op_columns *columns = &profile->grid.columns;

	OP_TRY(op_hot_functions_init(hot, profile->session, columns->all.count ?: 1));
	OP_TRY(op_tally_count(&tally, profile->session, profile->query));
	op_vec_each(leaf, &tally.leaves.entries) {
		struct op_spot spot = { { leaf->key.image, { leaf->key.at } }, 0, leaf->cost };

		if (columns->all.count) {
			spot.column = columns->of_group.at[leaf->key.group];
			spot.cost.weight = spot.cost.samples;
		}
		OP_TRY(op_hot_functions_add(hot, spot));
	}
	if (profile->query->grid.takes)
		keep_taken(hot, &profile->query->grid);
	return NULL;
}

bool op_hot_function_has_code(const struct op_hot_functions *hot,
			      const struct op_hot_function *function)
{
	enum op_image_kind kind =
		hot->places.session->images.at[function->function.image].header.kind;

	return function->function.named ||
	       (kind != OP_IMAGE_ANONYMOUS && kind != OP_IMAGE_UNMAPPED);
}

static int compare_spots(const void *left, const void *right)
{
	const struct op_frame *a = &((const struct op_spot *)left)->frame;
	const struct op_frame *b = &((const struct op_spot *)right)->frame;

	return OP_COMPARE(a->image, b->image) ?: OP_COMPARE(a->offset.value, b->offset.value);
}

static int compare_functions(const void *left, const void *right, void *columns)
{
	const struct op_hot_function *a = left, *b = right;

	return op_costs_compare(a->costs, b->costs, *(size_t *)columns)
		       ?: compare_spots(a->spots.at, b->spots.at);
}

void op_hot_functions_arrange(struct op_hot_functions *hot)
{
	size_t kept = 0;

	op_vec_each(function, &hot->all) {
		op_vec_sort(&function->spots, compare_spots);
		if (function->spots.count)
			hot->all.at[kept++] = *function;
		else
			op_vec_free(&function->spots);
	}
	hot->all.count = kept;
	if (kept > 1)
		qsort_r(hot->all.at, kept, sizeof(*hot->all.at), compare_functions, &hot->columns);
}
