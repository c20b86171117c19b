#include "libpp/statistics.h"

#include <math.h>

#include "libop/base/vec.h"

/* The chance that a comparison of equals flags anything at all. */
#define FALSE_ALARMS 0.01
/* Standard deviations of the time of fixed work: one function's own, and the whole machine's. */
#define JITTER 0.03
#define USUAL_DRIFT 0.10
/* A common factor beyond this is no longer put down to the machine. */
#define MOST_DRIFT 1.3

enum {
	LEAST_SAMPLES = 20 /* on both sides together */
};

void op_series_add(struct op_series *series, struct op_cost run)
{
	series->samples += run.samples;
	series->sum += (double)run.weight;
	series->squares += (double)run.weight * (double)run.weight;
}

double op_series_mean(const struct op_series *series, size_t runs)
{
	return series->sum / (double)runs;
}

double op_series_variance(const struct op_series *series, size_t runs)
{
	double deviations = series->squares - series->sum * op_series_mean(series, runs);

	return runs > 1 ? fmax(deviations, 0) / (double)(runs - 1) : 0;
}

double op_change_amount(const struct op_change *change, const struct op_experiment *experiment)
{
	return op_series_mean(&change->of[OP_AFTER], experiment->runs[OP_AFTER]) -
	       op_series_mean(&change->of[OP_BEFORE], experiment->runs[OP_BEFORE]);
}

static double square(double number)
{
	return number * number;
}

static bool has_enough_samples(const struct op_change *change)
{
	return change->of[OP_BEFORE].samples + change->of[OP_AFTER].samples >= LEAST_SAMPLES;
}

/* The weight of one sample; where there is none, what one would have had. */
static double period_of(const struct op_experiment *experiment, const struct op_change *change,
			enum op_side side)
{
	const struct op_series *series = &change->of[side];

	if (!series->samples)
		series = &experiment->whole.of[side];
	if (!series->samples)
		series = &change->of[!side];
	return fmax(series->sum / (double)series->samples, 1);
}

/* Wallace's approximation of the normal deviate that is as rare as Student's `t`. */
static double normal_from_student(double t, double freedom)
{
	return copysign(
		(8 * freedom + 1) / (8 * freedom + 3) * sqrt(freedom * log1p(t * t / freedom)), t);
}

/*
 * By how many standard deviations the change lies above `drift`. The likelihood ratio of two
 * Poisson counts gives that for sampling alone, and the other kinds of noise scale it down.
 */
static double deviation(const struct op_experiment *experiment, const struct op_change *change,
			struct op_drift drift)
{
	double exposures[OP_SIDES], expected[OP_SIDES], deviance = 0;
	double samples = (double)(change->of[OP_BEFORE].samples + change->of[OP_AFTER].samples);
	double jitter = experiment->is_timed ? square(JITTER) : 0;
	/* Variances of the logarithm of the ratio. */
	double from_sampling = 0, from_all = drift.variance, doubt = 0;

	for (enum op_side side = 0; side < OP_SIDES; side++)
		exposures[side] = (double)experiment->runs[side] * exp((double)side * drift.log) /
				  period_of(experiment, change, side);
	for (enum op_side side = 0; side < OP_SIDES; side++) {
		const struct op_series *series = &change->of[side];
		double runs = (double)experiment->runs[side], seen = (double)series->samples;

		expected[side] = samples * exposures[side] / (exposures[0] + exposures[1]);
		double mean = expected[side] * period_of(experiment, change, side) / runs;
		double known = 1 / expected[side] + jitter / runs;
		double measured =
			op_series_variance(series, experiment->runs[side]) / square(mean) / runs;

		deviance += series->samples ? 2 * seen * log(seen / expected[side]) : 0;
		from_sampling += 1 / expected[side];
		from_all += fmax(known, measured);
		if (measured > known)
			doubt += square(measured - known) / (runs - 1);
	}

	double t = copysign(sqrt(fmax(deviance, 0) * from_sampling / from_all),
			    (double)change->of[OP_AFTER].samples - expected[OP_AFTER]);
	/* Satterthwaite's degrees of freedom, for the part that a few runs had to estimate. */
	return doubt > 0 ? normal_from_student(t, square(from_all) / doubt) : t;
}

/* It must stand out, in one direction, both from no change and from the drift. */
static void judge(const struct op_experiment *experiment, struct op_change *change,
		  struct op_drift drift, size_t compared)
{
	if (!has_enough_samples(change)) {
		change->verdict = OP_TOO_FEW_SAMPLES;
		return;
	}
	double plain = deviation(experiment, change, (struct op_drift){ 0 });
	double relative = deviation(experiment, change, drift);
	double chance = erfc(fmin(fabs(plain), fabs(relative)) / M_SQRT2);

	change->verdict = plain * relative > 0 && chance * (double)compared < FALSE_ALARMS
				  ? OP_SIGNIFICANT
				  : OP_WITHIN_NOISE;
}

/* What `steady` tells of the machine. The fewer its samples, the more the usual drift counts. */
static struct op_drift drift_of(const struct op_experiment *experiment,
				const struct op_change *steady)
{
	const struct op_series *before = &steady->of[OP_BEFORE], *after = &steady->of[OP_AFTER];

	if (!experiment->is_timed)
		return (struct op_drift){ 0 };
	if (!before->samples || !after->samples || before->sum <= 0 || after->sum <= 0)
		return (struct op_drift){ 0, square(USUAL_DRIFT) };

	double seen = log(op_series_mean(after, experiment->runs[OP_AFTER]) /
			  op_series_mean(before, experiment->runs[OP_BEFORE]));
	double variance = 1 / (double)before->samples + 1 / (double)after->samples;
	double trust = square(USUAL_DRIFT) / (square(USUAL_DRIFT) + variance);
	double drift = trust * seen;

	if (fabs(drift) > log(MOST_DRIFT))
		return (struct op_drift){ copysign(log(MOST_DRIFT), drift), trust * variance };
	/* What slows the machine, such as a neighbour's use of the cache, slows some code more. */
	return (struct op_drift){ drift,
				  trust * variance + square(fmin(fabs(drift), USUAL_DRIFT)) };
}

static struct op_change without(struct op_change whole, const struct op_change *part)
{
	for (enum op_side side = 0; side < OP_SIDES; side++) {
		whole.of[side].samples -= part->of[side].samples;
		whole.of[side].sum -= part->of[side].sum;
	}
	return whole;
}

struct suspect {
	struct op_change *change;
	double deviation;
};

static int compare_suspects(const void *left, const void *right)
{
	const struct suspect *a = left, *b = right;

	return OP_COMPARE(b->deviation, a->deviation);
}

/*
 * Each part is held against the drift of the others. The clearest changes go first and leave the
 * others, so that one large change is not taken for the machine's.
 */
struct op_error *op_judge_parts(struct op_experiment *experiment, struct op_change *const *parts,
				size_t count)
{
	OP_AUTO_VEC OP_VEC(struct suspect) suspects = { 0 };
	struct op_change steady = experiment->whole;

	for (size_t i = 0; i < count; i++) {
		parts[i]->verdict = OP_TOO_FEW_SAMPLES;
		if (has_enough_samples(parts[i]))
			OP_TRY(op_vec_push(&suspects, (struct suspect){ parts[i] }));
	}
	op_vec_each(suspect, &suspects)
		suspect->deviation =
			fabs(deviation(experiment, suspect->change, (struct op_drift){ 0 }));
	op_vec_sort(&suspects, compare_suspects);
	op_vec_each(suspect, &suspects) {
		struct op_change others = without(steady, suspect->change);

		judge(experiment, suspect->change, drift_of(experiment, &others), suspects.count);
		if (suspect->change->verdict == OP_SIGNIFICANT)
			steady = others;
	}
	experiment->drift = drift_of(experiment, &steady);
	judge(experiment, &experiment->whole, (struct op_drift){ 0 }, 1);
	return NULL;
}

void op_judge_overlapping(const struct op_experiment *experiment, struct op_change *const *changes,
			  size_t count)
{
	/* It was measured on these very samples, so its error is not one more. */
	struct op_drift drift = { experiment->drift.log };
	size_t compared = 0;

	for (size_t i = 0; i < count; i++)
		compared += has_enough_samples(changes[i]);
	for (size_t i = 0; i < count; i++)
		judge(experiment, changes[i], drift, compared);
}
