/* Telling a change from noise. doc/diff.md describes the model. */
#ifndef OP_PP_STATISTICS_H
#define OP_PP_STATISTICS_H

#include <stddef.h>

#include "libop/base/error.h"
#include "libpp/cost.h"

enum op_side {
	OP_BEFORE,
	OP_AFTER,
	OP_SIDES
};

/* One quantity, summed over runs. A run in which it is 0 need not be added. */
struct op_series {
	uint64_t samples;
	double sum, squares;
};

void op_series_add(struct op_series *series, struct op_cost run);
double op_series_mean(const struct op_series *series, size_t runs);
/* Between runs; 0 for a single one. */
double op_series_variance(const struct op_series *series, size_t runs);

enum op_verdict {
	OP_TOO_FEW_SAMPLES,
	OP_WITHIN_NOISE,
	OP_SIGNIFICANT,
};

struct op_change {
	struct op_series of[OP_SIDES];
	enum op_verdict verdict;
};

/* The factor by which everything changed together: its logarithm, and the variance of that. */
struct op_drift {
	double log, variance;
};

struct op_experiment {
	size_t runs[OP_SIDES];	/* at least 1 */
	bool is_timed;		/* its weights follow the speed of the machine */
	struct op_change whole; /* of all samples */
	struct op_drift drift;
};

/* After less before, for one run. */
double op_change_amount(const struct op_change *change, const struct op_experiment *experiment);

/*
 * Give a verdict to `parts`, which add up to the whole, and to the whole; and find the drift. The
 * whole is judged with no allowance for drift, which it cannot be told from.
 */
OP_MUST_CHECK struct op_error *op_judge_parts(struct op_experiment *experiment,
					      struct op_change *const *parts, size_t count);

/* After that, give a verdict to changes that may share samples. */
void op_judge_overlapping(const struct op_experiment *experiment, struct op_change *const *changes,
			  size_t count);

#endif
