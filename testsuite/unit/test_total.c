#include "daemon/live/counting/total.h"
#include "testsuite/unit/support.h"

static void a_counter_that_always_ran_is_exact(void **state)
{
	struct op_total total = { 0 };

	assert_int_equal(op_total_accuracy(&total), OP_COUNT_EXACT);
	op_total_add(&total, (struct op_reading){ UINT64_MAX - 1, 500, 500 });
	assert_int_equal(op_total_accuracy(&total), OP_COUNT_EXACT);
	assert_int_equal(op_total_count(&total), UINT64_MAX - 1);
	assert_true(op_total_percent(&total) == 100);
}

static void each_counter_is_scaled_by_its_own_share(void **state)
{
	struct op_total total = { 0 };

	op_total_add(&total, (struct op_reading){ 100, 1000, 250 });
	op_total_add(&total, (struct op_reading){ 30, 1000, 750 });
	assert_int_equal(op_total_accuracy(&total), OP_COUNT_ESTIMATED);
	assert_int_equal(op_total_count(&total), 400 + 40);
	assert_true(op_total_percent(&total) == 50);
}

static void one_that_never_ran_is_unknown_or_follows_the_rest(void **state)
{
	struct op_total total = { 0 };

	op_total_add(&total, (struct op_reading){ 0, 1000, 0 });
	assert_int_equal(op_total_accuracy(&total), OP_COUNT_MISSED);
	op_total_add(&total, (struct op_reading){ 70, 1000, 1000 });
	assert_int_equal(op_total_accuracy(&total), OP_COUNT_ESTIMATED);
	assert_int_equal(op_total_count(&total), 140);
}

RUN_TESTS(cmocka_unit_test(a_counter_that_always_ran_is_exact),
	  cmocka_unit_test(each_counter_is_scaled_by_its_own_share),
	  cmocka_unit_test(one_that_never_ran_is_unknown_or_follows_the_rest))
