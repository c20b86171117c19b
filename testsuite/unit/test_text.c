#include <locale.h>

#include "libop/base/cleanup.h"
#include "testsuite/unit/support.h"
#include "utils/text.h"

static void escapes_all_that_does_not_print(void **state)
{
	OP_AUTO_CLEAR(op_pool_free) struct op_pool pool = { 0 };

	assert_non_null(setlocale(LC_CTYPE, "C.UTF-8"));
	assert_string_equal(op_text_escape(&pool, "a\033[2J\n;", ";"), "a\\x1b[2J\\x0a\\x3b");
	assert_string_equal(op_text_escape(&pool, "größe\xff\xc3", ""), "größe\\xff\\xc3");
	assert_string_equal(op_text_escape(&pool, "\xc2\x9b", ""), "\\xc2\\x9b");
}

static void fits_wide_characters_in_any_width(void **state)
{
	static const char name[] = "名前::a名前::b名前名前::method";

	assert_non_null(setlocale(LC_CTYPE, "C.UTF-8"));
	for (size_t width = 4; width < 40; width++) {
		char printed[128] = "";
		FILE *out = fmemopen(printed, sizeof(printed), "w");
		size_t used = op_text_print_fitted(out, name, width);

		fclose(out);
		assert_int_equal(used, op_text_width(printed));
		assert_in_range(used, width < 30 ? width - 2 : 30, width);
		assert_int_equal(printed[strlen(printed) - 1], 'd');
	}
}

static void shows_only_all_as_100_percent(void **state)
{
	assert_string_equal(op_text_share(99999, 100000).text, "99.9%");
	assert_string_equal(op_text_share(7, 7).text, "100.0%");
}

RUN_TESTS(cmocka_unit_test(escapes_all_that_does_not_print),
	  cmocka_unit_test(fits_wide_characters_in_any_width),
	  cmocka_unit_test(shows_only_all_as_100_percent))
