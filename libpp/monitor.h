/*
 * The profile of one event of a session that is being recorded. Only the samples of the last
 * seconds are kept; older ones are summed by function, call and address. So neither a step nor a
 * question takes longer as samples or stacks pile up.
 */
#ifndef OP_PP_MONITOR_H
#define OP_PP_MONITOR_H

#include "libop/session/follower.h"
#include "libpp/hot_functions.h"

enum op_span {
	OP_SPAN_RECENT,
	OP_SPAN_WHOLE,
};

struct op_monitor_row {
	uint32_t function;
	struct op_cost self, total;
};
typedef OP_VEC(struct op_monitor_row) op_monitor_row_vec;

struct op_monitor_sums {
	struct op_cost all;
	uint64_t named, stacks, whole; /* in samples */
	uint64_t duration;
};

struct op_monitor;

/*
 * `recent` is the length of OP_SPAN_RECENT. `event` is a name, or NULL for the session's first.
 * `search` must outlive it, or be NULL.
 * Errors: those of op_follower_open(); OP_ENOTFOUND for the event; OP_EUNSUPPORTED for an import.
 */
OP_MUST_CHECK struct op_error *op_monitor_open(const char *path, struct op_search *search,
					       const char *event, uint64_t recent,
					       struct op_monitor **monitor);
void op_monitor_close(struct op_monitor *monitor);

/* Take in what has been recorded since the last step. */
OP_MUST_CHECK struct op_error *op_monitor_step(struct op_monitor *monitor, bool *has_news);

const struct op_follower *op_monitor_follower(const struct op_monitor *monitor);
const struct op_event *op_monitor_event(const struct op_monitor *monitor);

/* A function is an image and a name. Its id stays the same from step to step. */
struct op_function op_monitor_function(const struct op_monitor *monitor, uint32_t id);

/* Replace `rows` with the functions on any stack, the heaviest first by self or by total. */
OP_MUST_CHECK struct op_error *op_monitor_rank(struct op_monitor *monitor, enum op_span span,
					       bool by_total, op_monitor_row_vec *rows,
					       struct op_monitor_sums *sums);

enum op_direction {
	OP_CALLERS,
	OP_CALLEES,
};

/* Likewise with the callers or the callees of `function`. `total` is of the samples with that call.
 */
OP_MUST_CHECK struct op_error *op_monitor_neighbours(struct op_monitor *monitor, enum op_span span,
						     uint32_t function, enum op_direction direction,
						     op_monitor_row_vec *rows);

/* Add the samples that fell in `function` to the first column of `hot`. */
OP_MUST_CHECK struct op_error *op_monitor_add_spots(struct op_monitor *monitor, enum op_span span,
						    uint32_t function,
						    struct op_hot_functions *hot);

#endif
