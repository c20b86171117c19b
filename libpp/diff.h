/* What changed between two sessions. Amounts are compared as means for one run. */
#ifndef OP_PP_DIFF_H
#define OP_PP_DIFF_H

#include "libpp/matching.h"

struct op_diff_row {
	uint32_t function;	      /* in `matching.all` */
	struct op_change self, total; /* `total` needs stacks */
};

/* A call path, in the tree of both sides' stacks. Its costs are sums over all runs. */
struct op_diff_node {
	uint32_t parent;   /* an earlier node; OP_NONE in node 0, the root */
	uint32_t function; /* in `matching.all`; OP_NONE in the root */
	struct op_cost self[OP_SIDES], total[OP_SIDES];
};

struct op_diff_request {
	const struct op_session *sessions[OP_SIDES]; /* read as op_diff_detail() says */
	const struct op_query *query;		     /* only its filters and `places` count */
	bool with_stacks;			     /* fill `tree`, and the totals of rows */
	bool by_total;				     /* fill those totals, and rank by them */
};

struct op_diff {
	struct op_diff_request request;
	struct op_query query;
	struct op_profile profiles[OP_SIDES];	 /* with a section for each event and run */
	const struct op_event *events[OP_SIDES]; /* the one that is compared */
	struct op_experiment experiment;
	struct op_change wall, cpu; /* nanoseconds of whole runs, with no verdict */
	bool has_wall_time, has_cpu_time;

	struct op_matching matching;
	OP_VEC(struct op_diff_row) rows; /* those with samples; the largest change first */
	OP_VEC(struct op_diff_node) tree;
	OP_VEC(const char *) notes; /* on how the two differ otherwise; they may hold any bytes */
	struct op_pool text;
};

enum op_session_detail op_diff_detail(const struct op_diff_request *request);

/*
 * `diff` starts zeroed, must not move, and borrows what `request` points to. Free it even after a
 * failure. Errors: OP_EREFUSED if the sessions share no event.
 */
OP_MUST_CHECK struct op_error *op_diff_compare(struct op_diff *diff,
					       const struct op_diff_request *request);
void op_diff_free(struct op_diff *diff);

/* The change that rows are ranked by. */
static inline const struct op_change *op_diff_ranked(const struct op_diff *diff,
						     const struct op_diff_row *row)
{
	return diff->request.by_total ? &row->total : &row->self;
}

static inline double op_diff_mean(const struct op_diff *diff, const struct op_change *change,
				  enum op_side side)
{
	return op_series_mean(&change->of[side], diff->experiment.runs[side]);
}

/* In percent of what it was before; infinite if it was nothing. */
double op_diff_growth(const struct op_diff *diff, const struct op_change *change);

/* Whether the selected samples grew by more than `percent`, and not by noise alone. */
bool op_diff_grew_above(const struct op_diff *diff, double percent);

#endif
