#include "libop/base/parse.h"
#include "testsuite/unit/support.h"

static void sorts_ranges_and_keeps_ties_in_order(void **state)
{
	for (unsigned bits = 1; bits < 62; bits += 4) {
		OP_AUTO_VEC op_range_vec ranges = { 0 };
		uint64_t sum = 0;

		for (uint64_t i = 0; i < 500; i++) {
			struct op_range range = { random_below(UINT64_C(1) << bits) << 2, i };

			assert_ok(op_vec_push(&ranges, range));
			sum += range.start ^ range.end;
		}
		assert_ok(op_ranges_sort(&ranges));
		op_vec_each(range, &ranges) {
			sum -= range->start ^ range->end;
			assert_true(
				range == ranges.at || range[-1].start < range->start ||
				(range[-1].start == range->start && range[-1].end < range->end));
		}
		assert_int_equal(sum, 0);
	}
}

static void finds_only_points_inside_a_range(void **state)
{
	struct op_range at[] = { { 10, 20 }, { 20, 21 }, { 30, 40 } };
	op_range_vec ranges = { at, 3, 3 }, none = { 0 };

	assert_null(op_ranges_find(&ranges, 9));
	assert_ptr_equal(op_ranges_find(&ranges, 10), &at[0]);
	assert_ptr_equal(op_ranges_find(&ranges, 20), &at[1]);
	assert_null(op_ranges_find(&ranges, 21));
	assert_ptr_equal(op_ranges_find(&ranges, 39), &at[2]);
	assert_null(op_ranges_find(&ranges, 40));
	assert_null(op_ranges_find(&none, 0));
}

RUN_TESTS(cmocka_unit_test(sorts_ranges_and_keeps_ties_in_order),
	  cmocka_unit_test(finds_only_points_inside_a_range))
