#include "daemon/live/cpus.h"
#include "testsuite/unit/support.h"

#define PMUS "sys/bus/event_source/devices/"

static void gives_each_kind_of_core_its_own_pmu(void **state)
{
	struct op_cpus cpus = { 0 };

	write_text("sys/devices/system/cpu/online", "0-1,4\n");
	write_text(PMUS "cpu_core/cpus", "0-1\n");
	write_text(PMUS "cpu_core/type", "4\n");
	write_text(PMUS "cpu_atom/cpus", "4\n");
	write_text(PMUS "cpu_atom/type", "10\n");
	write_text(PMUS "software/type", "1\n");
	assert_ok(op_cpus_read("sys", &cpus));
	assert_int_equal(cpus.all.count, 3);
	assert_int_equal(cpus.all.at[2].number, 4);
	assert_int_equal(op_cpu_hardware_config(&cpus.all.at[1], 1), 0x400000001);
	assert_int_equal(op_cpu_hardware_config(&cpus.all.at[2], 1), 0xa00000001);
	assert_string_equal(cpus.pmus, "cpu_atom:4 cpu_core:0-1");
	op_vec_free(&cpus.all);
}

static void leaves_a_single_pmu_to_the_kernel(void **state)
{
	struct op_cpus cpus = { 0 };

	write_text("sys/devices/system/cpu/online", "0\n");
	write_text(PMUS "armv8_pmuv3/cpus", "0\n");
	write_text(PMUS "armv8_pmuv3/type", "8\n");
	assert_ok(op_cpus_read("sys", &cpus));
	assert_int_equal(op_cpu_hardware_config(&cpus.all.at[0], 1), 1);
	op_vec_free(&cpus.all);
}

static void finds_the_same_cpus_without_sysfs(void **state)
{
	struct op_cpus with = { 0 }, without = { 0 };

	assert_ok(op_cpus_read("/sys", &with));
	assert_ok(op_cpus_read("absent", &without));
	assert_int_equal(without.all.count, sysconf(_SC_NPROCESSORS_ONLN));
	for (size_t i = 0; i < with.all.count; i++)
		assert_int_equal(without.all.at[i].number, with.all.at[i].number);
	op_vec_free(&with.all);
	op_vec_free(&without.all);
}

RUN_TESTS(test_in_scratch(finds_the_same_cpus_without_sysfs),
	  test_in_scratch(gives_each_kind_of_core_its_own_pmu),
	  test_in_scratch(leaves_a_single_pmu_to_the_kernel))
