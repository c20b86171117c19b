/* The profile container: a session's selected samples, by function, ready for any output. */
#ifndef OP_PP_PROFILE_H
#define OP_PP_PROFILE_H

#include "libpp/call_tree.h"
#include "libpp/grid.h"
#include "libpp/regions.h"

enum op_view {
	OP_VIEW_SYMBOLS,
	OP_VIEW_IMAGES,
	OP_VIEW_GRID,	    /* `grid`, and sections with no rows */
	OP_VIEW_CALL_GRAPH, /* totals, and both trees, with recursion folded */
	OP_VIEW_STACKS,	    /* symbols, and `calls` with every frame */
	OP_VIEW_REGIONS,
	OP_VIEW_SAMPLES, /* symbols; and the observer is shown each sample, with its stack */
};

static inline bool op_view_has_trees(enum op_view view)
{
	return view == OP_VIEW_CALL_GRAPH || view == OP_VIEW_STACKS;
}

enum op_sort_key {
	OP_SORT_SELF,
	OP_SORT_TOTAL,
	OP_SORT_SYMBOL,
	OP_SORT_IMAGE,
};

/* Is shown what is selected. A count has no time, and its stack is OP_NONE. */
struct op_observer {
	struct op_error *(*see)(void *context, const struct op_hit *hit, struct op_cost cost,
				uint32_t stack);
	void *context;
};

struct op_query {
	struct op_selector selector;
	bool programs_only; /* leave out samples in any file but the executable of their process */
	struct op_grouping by;
	struct op_place_options places;
	enum op_view view;
	struct op_grid_request grid;
	enum op_sort_key sort;
	bool reverse;
	/* In percent of the event's selected weight. */
	double row_threshold, tree_threshold;
	size_t least_rows;	     /* this many are kept in each group, whatever the threshold */
	struct op_observer observer; /* optional */
};

struct op_row {
	struct op_place place; /* unless split by line, the function's hottest */
	struct op_cost self;
	struct op_cost total; /* in a call graph: of the samples that have it on their stack */
};

/* The profile of one group. */
struct op_section {
	struct op_group group;
	uint32_t root;	       /* in `calls`: the id of its group */
	uint64_t event_weight; /* the base of its percentages */
	OP_VEC(struct op_row) rows;
	op_tree_row_vec callees, callers;
	size_t hidden_rows; /* by the threshold */
	uint64_t hidden_weight;
};

struct op_image_share {
	uint64_t samples, unnamed;
};

struct op_profile {
	const struct op_session *session;
	const struct op_query *query;
	struct op_places places;
	OP_VEC(struct op_section) sections;
	OP_VEC(struct op_image_share) images; /* selected samples, by the id of their image */
	OP_VEC(uint64_t) function_samples; /* likewise, by that of their function; may be short */
	struct op_regions regions;
	struct op_grid grid;
	struct op_call_tree calls;
	uint64_t samples, unselected_samples;
};

/* How much of a session must be read to answer `query`. */
enum op_session_detail op_query_detail(const struct op_query *query);

/* `profile` starts zeroed, and borrows the other two. Free it even after a failure. */
OP_MUST_CHECK struct op_error *op_profile_populate(struct op_profile *profile,
						   const struct op_session *session,
						   const struct op_query *query);
void op_profile_free(struct op_profile *profile);

static inline const struct op_function *op_profile_function(const struct op_profile *profile,
							    uint32_t id)
{
	return &profile->places.functions.at[id];
}

#endif
