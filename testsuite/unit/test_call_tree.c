#include "libpp/call_tree.h"
#include "testsuite/unit/support.h"

/* Functions are letters. */
static void add_stack(struct op_call_tree *tree, const char *calls, uint64_t weight, bool fold)
{
	uint32_t node = 0;

	for (; *calls; calls++)
		assert_ok(op_call_tree_descend(tree, (uint32_t)*calls, fold, &node));
	op_cost_add(&tree->nodes.at[node].self, (struct op_cost){ 1, weight });
}

/* Each row as its depth in dots, its function and its total. */
static void expect_rows(const struct op_call_tree *tree, uint64_t least_weight,
			const char *expected)
{
	OP_AUTO_CLEAR(op_survey_free) struct op_survey survey = { 0 };
	OP_AUTO_VEC op_tree_row_vec rows = { 0 };
	char text[256] = "", *end = text;

	assert_ok(op_call_tree_survey(tree, 0, &survey, least_weight, &rows));
	op_vec_each(row, &rows)
		end += sprintf(end, "%.*s%c%u ", (int)row->depth, "........", (int)row->function,
			       (unsigned)row->total.weight);
	assert_string_equal(text, expected);
}

static void lists_the_heaviest_callee_first(void **state)
{
	OP_AUTO_CLEAR(op_call_tree_free) struct op_call_tree tree = { 0 };

	assert_ok(op_call_tree_init(&tree, 1));
	add_stack(&tree, "mab", 1, false);
	add_stack(&tree, "mcb", 4, false);
	add_stack(&tree, "t", 9, false);
	add_stack(&tree, "ma", 2, false);
	expect_rows(&tree, 0, "t9 m7 .c4 ..b4 .a3 ..b1 ");
}

static void folds_direct_and_mutual_recursion(void **state)
{
	OP_AUTO_CLEAR(op_call_tree_free) struct op_call_tree tree = { 0 };

	assert_ok(op_call_tree_init(&tree, 1));
	add_stack(&tree, "maaaaax", 4, true);
	add_stack(&tree, "mbcbcbcbcx", 2, true);
	add_stack(&tree, "mbcbcb", 1, true);
	expect_rows(&tree, 0, "m7 .a4 ..x4 .b3 ..c3 ...x2 ...b1 ");
}

static void splits_self_time_by_caller_as_far_as_the_threshold(void **state)
{
	OP_AUTO_CLEAR(op_call_tree_free) struct op_call_tree tree = { 0 };
	OP_AUTO_CLEAR(op_call_tree_free) struct op_call_tree callers = { 0 };

	assert_ok(op_call_tree_init(&tree, 1));
	add_stack(&tree, "max", 6, false);
	add_stack(&tree, "mbx", 1, false);
	add_stack(&tree, "ma", 3, false);
	assert_ok(op_call_tree_invert(&tree, (uint64_t[]){ 2 }, &callers));
	expect_rows(&callers, 2, "x7 .a6 ..m6 a3 .m3 ");
}

static void finds_each_of_many_children_and_keeps_equals_in_order(void **state)
{
	OP_AUTO_CLEAR(op_call_tree_free) struct op_call_tree tree = { 0 };

	assert_ok(op_call_tree_init(&tree, 1));
	for (int round = 0; round < 2; round++)
		for (const char *callee = "hgfmedcba"; *callee; callee++)
			add_stack(&tree, (char[]){ 'm', *callee, 0 }, 1, true);
	expect_rows(&tree, 0, "m18 .h2 .g2 .f2 .e2 .d2 .c2 .b2 .a2 ");
}

static void counts_a_sample_once_for_each_function(void **state)
{
	OP_AUTO_CLEAR(op_call_tree_free) struct op_call_tree tree = { 0 };
	const uint32_t same_as[128] = { ['m'] = 0, ['a'] = 1, ['A'] = 1, ['b'] = 2 };
	OP_AUTO_CLEAR(op_survey_free) struct op_survey survey = { same_as };
	const uint64_t expected[] = { 7, 3, 5 };

	assert_ok(op_call_tree_init(&tree, 1));
	add_stack(&tree, "mabab", 1, false);
	add_stack(&tree, "maA", 2, false);
	add_stack(&tree, "mb", 4, false);
	for (int use = 0; use < 2; use++) {
		assert_ok(op_call_tree_survey(&tree, 0, &survey, 0, NULL));
		assert_int_equal(survey.totals.count, OP_COUNT_OF(expected));
		op_vec_each(total, &survey.totals)
			assert_int_equal(total->cost.weight, expected[total->function]);
	}
}

RUN_TESTS(cmocka_unit_test(finds_each_of_many_children_and_keeps_equals_in_order),
	  cmocka_unit_test(counts_a_sample_once_for_each_function),
	  cmocka_unit_test(lists_the_heaviest_callee_first),
	  cmocka_unit_test(folds_direct_and_mutual_recursion),
	  cmocka_unit_test(splits_self_time_by_caller_as_far_as_the_threshold))
