#include "libop/base/parse.h"
#include "testsuite/unit/support.h"

static void takes_durations_with_and_without_units(void **state)
{
	static const struct {
		const char *text;
		uint64_t ns;
	} good[] = { { "2", 2000000000 },    { ".5", 500000000 },      { "1.5MS", 1500000 },
		     { "2m", 120000000000 }, { "2min", 120000000000 }, { "1d", 86400000000000 } };
	static const char *const bad[] = { "", "-1", "s", ".", "1x", "nan", "1e30" };
	uint64_t ns;

	for (size_t i = 0; i < OP_COUNT_OF(good); i++) {
		assert_true(op_parse_duration(good[i].text, &ns));
		assert_int_equal(ns, good[i].ns);
	}
	for (size_t i = 0; i < OP_COUNT_OF(bad); i++)
		assert_false(op_parse_duration(bad[i], &ns));
}

static void takes_whole_numbers_only(void **state)
{
	uint64_t number;

	assert_true(op_parse_number("010", &number) && number == 10);
	assert_true(op_parse_number("0x1f", &number) && number == 31);
	assert_false(op_parse_number("-1", &number));
	assert_false(op_parse_number("1k", &number));
	assert_false(op_parse_number("99999999999999999999", &number));
}

static void takes_lists_of_ranges(void **state)
{
	OP_AUTO_VEC op_range_vec ranges = { 0 };

	assert_ok(op_parse_ranges("7, 2-4", &ranges));
	for (uint64_t number = 0; number < 9; number++)
		assert_int_equal(op_ranges_hold(&ranges, number),
				 number == 7 || (number >= 2 && number <= 4));
	assert_fails(op_parse_ranges("4-2", &ranges), OP_EUSAGE, "4-2");
	assert_fails(op_parse_ranges("1,,2", &ranges), OP_EUSAGE, "empty item");
}

RUN_TESTS(cmocka_unit_test(takes_durations_with_and_without_units),
	  cmocka_unit_test(takes_whole_numbers_only), cmocka_unit_test(takes_lists_of_ranges))
