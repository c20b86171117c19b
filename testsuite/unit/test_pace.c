#include "daemon/live/pace.h"
#include "libop/base/clock.h"
#include "testsuite/unit/support.h"

#define START (100 * OP_SECOND)

static uint64_t sleep_at(uint64_t now, struct op_progress progress, uint64_t ring_time)
{
	struct op_sampler sampler = { .ring_time = ring_time, .sample_interval = OP_MILLISECOND };

	return op_pace_next_reading(&progress, &sampler, START, now) - now;
}

static void sleeps_longer_only_while_nothing_can_spoil(void **state)
{
	uint64_t later = START + 60 * OP_SECOND, ring = OP_SECOND;

	assert_int_equal(sleep_at(START, (struct op_progress){ 0 }, ring), 4 * OP_MILLISECOND);
	assert_int_equal(sleep_at(later, (struct op_progress){ 0 }, ring), 20 * OP_MILLISECOND);
	assert_int_equal(sleep_at(later, (struct op_progress){ .last_perishable_at = later }, ring),
			 4 * OP_MILLISECOND);
	assert_int_equal(sleep_at(later + 5 * OP_SECOND,
				  (struct op_progress){ .last_urgent_at = later }, ring),
			 4 * OP_MILLISECOND);
}

static void comes_back_before_a_ring_is_a_quarter_full(void **state)
{
	assert_int_equal(sleep_at(2 * START, (struct op_progress){ 0 }, 8 * OP_MILLISECOND),
			 2 * OP_MILLISECOND);
}

static void wakes_just_after_the_next_sample_of_a_deep_stack(void **state)
{
	uint64_t since = 2400 * OP_MICROSECOND;

	assert_in_range(
		sleep_at(START + since, (struct op_progress){ .last_urgent_at = START }, OP_SECOND),
		600 * OP_MICROSECOND, 700 * OP_MICROSECOND);
}

RUN_TESTS(cmocka_unit_test(sleeps_longer_only_while_nothing_can_spoil),
	  cmocka_unit_test(comes_back_before_a_ring_is_a_quarter_full),
	  cmocka_unit_test(wakes_just_after_the_next_sample_of_a_deep_stack))
