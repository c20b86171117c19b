#include <linux/perf_event.h>

#include "daemon/live/events.h"
#include "testsuite/unit/support.h"

static void takes_generic_names_and_oprofile_fields(void **state)
{
	OP_AUTO_VEC op_event_spec_vec events = { 0 };

	assert_ok(op_events_parse(
		"CPU_CLK_UNHALTED:100000:0x0:0:1, CPU_CLOCK:2000000,faults,instructions:k",
		&events));
	assert_string_equal(events.at[0].name, "cycles:u");
	assert_true(events.at[0].type == PERF_TYPE_HARDWARE && events.at[0].period == 100000);
	assert_int_equal(events.at[0].kernel, OP_KERNEL_EXCLUDED);
	assert_true(op_event_is_clock(&events.at[1]) &&
		    events.at[1].kernel == OP_KERNEL_IF_ALLOWED);
	assert_string_equal(events.at[2].name, "page-faults");
	assert_int_equal(events.at[2].period, 0);
	assert_true(!events.at[3].user && events.at[3].kernel == OP_KERNEL_REQUIRED);
}

static void says_what_is_wrong(void **state)
{
	static const char *const cases[][2] = {
		{ "cycles:0", "COUNT above 0" },      { "cycles:1:0:0:0", "not both 0" },
		{ "cycles:1:0:1:1:1", "NAME:COUNT" }, { "cycles:1:4", "unit mask" },
		{ "cs:u", "only in the kernel" },     { "faults,page-faults", "twice" },
	};
	OP_AUTO_VEC op_event_spec_vec events = { 0 };

	assert_fails(op_events_parse("cycle", &events), OP_ENOTFOUND, "cache-misses");
	for (size_t i = 0; i < OP_COUNT_OF(cases); i++)
		assert_fails(op_events_parse(cases[i][0], &events), OP_EUSAGE, cases[i][1]);
}

RUN_TESTS(cmocka_unit_test(takes_generic_names_and_oprofile_fields),
	  cmocka_unit_test(says_what_is_wrong))
