#include <math.h>

#include "libop/base/cleanup.h"
#include "libpp/statistics.h"
#include "testsuite/unit/support.h"

enum {
	MOST_FUNCTIONS = 60,
	TRIALS = 400,
	MILLISECOND = 1000000,
	NONE = -1,
};

/* Function N takes 1/(N+1) of the time of the first. Spreads are relative standard deviations. */
struct world {
	size_t functions, runs;
	double first_ms;
	double session_spread, run_spread, function_spread;
	double later_period_ms; /* 0 for the same as before */
	int grower;
	double growth, common_growth;
	bool is_untimed;
};

struct outcome {
	size_t growers_found, false_alarms; /* in how many trials */
};

static double uniform(void)
{
	return ((double)random_below(1 << 30) + 0.5) / (1 << 30);
}

static double factor(double spread)
{
	return exp(spread * sqrt(-2 * log(uniform())) * cos(2 * M_PI * uniform()));
}

static uint64_t poisson(double mean)
{
	uint64_t count = 0;

	while ((mean += log(uniform())) > 0)
		count++;
	return count;
}

static void record(const struct world *world, enum op_side side, struct op_change *changes,
		   struct op_change *whole)
{
	double session = factor(world->session_spread) * (1 + (double)side * world->common_growth);
	double period = side && world->later_period_ms > 0 ? world->later_period_ms : 1;

	for (size_t run = 0; run < world->runs; run++) {
		double speed = session * factor(world->run_spread);
		struct op_cost sum = { 0 };

		for (int i = 0; i < (int)world->functions; i++) {
			double ms = world->first_ms / (i + 1) * speed *
				    factor(world->function_spread) *
				    (side && i == world->grower ? 1 + world->growth : 1);
			struct op_cost cost = { poisson(ms / period) };

			cost.weight = (uint64_t)((double)cost.samples * period * MILLISECOND);
			op_series_add(&changes[i].of[side], cost);
			op_cost_add(&sum, cost);
		}
		op_series_add(&whole->of[side], sum);
	}
}

static struct outcome simulate(struct world world)
{
	struct outcome outcome = { 0 };

	for (int trial = 0; trial < TRIALS; trial++) {
		struct op_experiment experiment = { { world.runs, world.runs }, !world.is_untimed };
		struct op_change changes[MOST_FUNCTIONS] = { 0 }, *parts[MOST_FUNCTIONS];
		bool alarm = false;

		for (size_t i = 0; i < world.functions; i++)
			parts[i] = &changes[i];
		record(&world, OP_BEFORE, changes, &experiment.whole);
		record(&world, OP_AFTER, changes, &experiment.whole);
		assert_ok(op_judge_parts(&experiment, parts, world.functions));
		for (int i = 0; i < (int)world.functions; i++)
			alarm |= i != world.grower && changes[i].verdict == OP_SIGNIFICANT;
		outcome.false_alarms += alarm;
		outcome.growers_found +=
			world.grower != NONE && changes[world.grower].verdict == OP_SIGNIFICANT;
	}
	return outcome;
}

static void expect(struct world world, size_t least_percent_found)
{
	struct outcome outcome = simulate(world);

	assert_in_range(outcome.false_alarms, 0, TRIALS * 5 / 100);
	assert_in_range(outcome.growers_found, TRIALS * least_percent_found / 100, TRIALS);
}

static void sampling_noise_is_no_change_however_many_functions(void **state)
{
	expect((struct world){ 1, 1, 300, .grower = NONE }, 0);
	expect((struct world){ 60, 1, 500, .grower = NONE }, 0);
	expect((struct world){ 60, 1, 500, .grower = NONE, .is_untimed = true }, 0);
}

static void another_rate_is_no_change(void **state)
{
	expect((struct world){ 20, 1, 300, .later_period_ms = 10, .grower = NONE }, 0);
}

static void a_machine_that_drifts_is_no_change(void **state)
{
	expect((struct world){ 1, 1, 1000, 0.07, .grower = NONE }, 0);
	expect((struct world){ 5, 1, 1000, 0.1, 0, 0.03, .grower = NONE }, 0);
	expect((struct world){ 5, 3, 500, 0.1, 0.02, 0.02, .grower = NONE }, 0);
}

static void runs_that_vary_are_no_change(void **state)
{
	expect((struct world){ 10, 5, 200, 0, 0, 0.3, .grower = NONE }, 0);
	/* With one run there is no telling, which shows that it is the runs that tell. */
	assert_true(simulate((struct world){ 10, 1, 200, 0, 0, 0.3, .grower = NONE }).false_alarms >
		    TRIALS / 2);
}

static void only_the_function_that_grew_is_flagged(void **state)
{
	expect((struct world){ 1, 1, 300, .grower = 0, .growth = 1 }, 99);
	expect((struct world){ 3, 1, 600, .grower = 0, .growth = 0.5 }, 85);
	expect((struct world){ 30, 1, 600, .grower = 4, .growth = 1 }, 95);
	expect((struct world){ 5, 1, 600, .grower = 1, .growth = -0.5 }, 95);
}

static void it_is_so_on_a_machine_that_became_faster_too(void **state)
{
	expect((struct world){ 3, 1, 1000, .grower = 0, .growth = 1, .common_growth = -0.2 }, 99);
}

static void more_runs_find_smaller_changes(void **state)
{
	expect((struct world){ 3, 10, 400, 0, 0, 0.02, .grower = 1, .growth = 0.25 }, 90);
}

static void a_common_factor_beyond_any_machine_is_a_change(void **state)
{
	assert_int_equal(simulate((struct world){ 3, 1, 600, .grower = 0, .common_growth = 1 })
				 .growers_found,
			 TRIALS);
}

static void a_few_samples_get_no_verdict(void **state)
{
	struct op_change change = { 0 }, *parts[] = { &change };

	op_series_add(&change.of[OP_AFTER], (struct op_cost){ 19, 19 });
	struct op_experiment experiment = { { 1, 1 }, true, change };
	assert_ok(op_judge_parts(&experiment, parts, 1));
	assert_int_equal(change.verdict, OP_TOO_FEW_SAMPLES);

	op_series_add(&change.of[OP_AFTER], (struct op_cost){ 11, 11 });
	experiment.whole = change;
	assert_ok(op_judge_parts(&experiment, parts, 1));
	assert_int_equal(change.verdict, OP_SIGNIFICANT);
}

RUN_TESTS(cmocka_unit_test(sampling_noise_is_no_change_however_many_functions),
	  cmocka_unit_test(another_rate_is_no_change),
	  cmocka_unit_test(a_machine_that_drifts_is_no_change),
	  cmocka_unit_test(runs_that_vary_are_no_change),
	  cmocka_unit_test(only_the_function_that_grew_is_flagged),
	  cmocka_unit_test(it_is_so_on_a_machine_that_became_faster_too),
	  cmocka_unit_test(more_runs_find_smaller_changes),
	  cmocka_unit_test(a_common_factor_beyond_any_machine_is_a_change),
	  cmocka_unit_test(a_few_samples_get_no_verdict))
