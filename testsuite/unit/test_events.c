#include <linux/perf_event.h>

#include "daemon/live/events.h"
#include "daemon/live/vendor_events.h"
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

	assert_fails(op_events_parse("cycle", &events), OP_ENOTFOUND, "opsis events");
	for (size_t i = 0; i < OP_COUNT_OF(cases); i++)
		assert_fails(op_events_parse(cases[i][0], &events), OP_EUSAGE, cases[i][1]);
}

static void counting_has_no_count_field(void **state)
{
	OP_AUTO_VEC op_event_spec_vec events = { 0 };

	assert_ok(op_events_parse_counted("PAGE_FAULTS:0:0:1,LLC_MISSES:0x41,r01C2", &events));
	assert_string_equal(events.at[0].name, "page-faults:u");
	assert_string_equal(events.at[0].typed, "PAGE_FAULTS:0:0:1");
	assert_string_equal(events.at[1].name, "cache-misses");
	assert_true(events.at[2].type == PERF_TYPE_RAW && events.at[2].config == 0x1c2);
	assert_fails(op_events_parse_counted("cycles:0:100", &events), OP_EUSAGE, "no COUNT");
}

/* The codes are those of Intel's tables for Skylake. */
static void encodes_vendor_names(void **state)
{
	static const struct {
		const char *text, *name;
		uint64_t config, unit_mask, period;
	} cases[] = {
		{ "mem_load_retired.l3_miss", "MEM_LOAD_RETIRED.L3_MISS", 0x20d1, 0x20 },
		{ "MEM_LOAD_RETIRED:L1_HIT:u", "MEM_LOAD_RETIRED.L1_HIT:u", 0x01d1, 0x01 },
		{ "mem_load_retired:5000:l2_hit:1:0", "MEM_LOAD_RETIRED.L2_HIT:k", 0x02d1, 2,
		  5000 },
		{ "l2_rqsts:7000:63", "L2_RQSTS.0X3F", 0x3f24, 0x3f, 7000 },
		{ "skl::uops_issued:any:c=1:i", "UOPS_ISSUED.ANY.C=1.I", 0x180010e, 0x01 },
		{ "BR_INST_RETIRED:500:near_call", "BR_INST_RETIRED.NEAR_CALL", 0x02c4, 2, 500 },
	};
	OP_AUTO_VEC op_event_spec_vec events = { 0 };

#ifndef __x86_64__
	skip();
#endif
	assert_ok(op_vendor_assume("i386/skylake"));
	for (size_t i = 0; i < OP_COUNT_OF(cases); i++) {
		assert_ok(op_events_parse(cases[i].text, &events));
		assert_string_equal(events.at[i].name, cases[i].name);
		assert_int_equal(events.at[i].type, PERF_TYPE_RAW);
		assert_int_equal(events.at[i].config, cases[i].config);
		assert_int_equal(events.at[i].unit_mask, cases[i].unit_mask);
		assert_int_equal(events.at[i].period, cases[i].period);
	}
	assert_fails(op_events_parse("mem_load_retired", &events), OP_EUSAGE, "unit masks");
	assert_fails(op_events_parse("l2_rqsts.bogus", &events), OP_EUSAGE, "unit masks");
	assert_non_null(strcasestr(op_event_description("MEM_LOAD_RETIRED.L1_HIT:u"), "load"));
}

static void describes_the_names_in_sessions(void **state)
{
	assert_string_equal(op_event_description("CPU_CLOCK"), op_event_description("cpu-clock:u"));
	assert_null(op_event_description("SPU_CYCLES"));
	assert_string_equal(op_event_oprofile_name("cycles:u").text, "CPU_CLK_UNHALTED");
	assert_string_equal(op_event_oprofile_name("cpu_clock").text, "CPU_CLOCK");
	assert_string_equal(op_event_oprofile_name("CYCLES").text, "CYCLES");
	assert_string_equal(op_event_oprofile_name("L2_RQSTS.MISS").text, "L2_RQSTS");
}

/* libpfm4 chooses its tables once, so the test that names a CPU comes first. */
RUN_TESTS(cmocka_unit_test(encodes_vendor_names), cmocka_unit_test(counting_has_no_count_field),
	  cmocka_unit_test(describes_the_names_in_sessions),
	  cmocka_unit_test(takes_generic_names_and_oprofile_fields),
	  cmocka_unit_test(says_what_is_wrong))
