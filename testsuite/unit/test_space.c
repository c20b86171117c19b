#include "daemon/pipeline/modules.h"
#include "testsuite/unit/support.h"

static struct op_module module;

static void lets_the_latest_mapping_win(void **state)
{
	enum {
		SPAN = 64
	};
	OP_AUTO_CLEAR(op_space_clear) struct op_space space = { 0 };
	uint64_t latest[SPAN] = { 0 };

	for (uint64_t time = 1; time < 2000; time++) {
		uint64_t start = random_below(SPAN - 12), end = start + 1 + random_below(12);

		assert_ok(op_space_map(
			&space, (struct op_mapping){ { start, end }, 1000 * time, time, &module }));
		assert_int_equal(module.users, space.mappings.count);
		for (uint64_t at = start; at < end; at++)
			latest[at] = time;
		for (struct op_runtime_addr at = { 0 }; at.value < SPAN; at.value++) {
			const struct op_mapping *found = op_space_find(&space, at, time);

			assert_int_equal(found ? op_mapping_offset(found, at).value : at.value,
					 1000 * latest[at.value] + at.value);
		}
	}
}

static void hides_a_mapping_from_earlier_samples(void **state)
{
	OP_AUTO_CLEAR(op_space_clear) struct op_space space = { 0 };

	assert_ok(op_space_map(&space, (struct op_mapping){ { 0, 10 }, 0, 50, &module }));
	assert_null(op_space_find(&space, (struct op_runtime_addr){ 5 }, 49));
	assert_non_null(op_space_find(&space, (struct op_runtime_addr){ 5 }, 50));
}

RUN_TESTS(cmocka_unit_test(lets_the_latest_mapping_win),
	  cmocka_unit_test(hides_a_mapping_from_earlier_samples))
