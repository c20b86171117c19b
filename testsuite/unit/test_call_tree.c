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
static void expect_rows(const struct op_call_tree *tree, const char *expected)
{
	OP_AUTO_VEC op_tree_row_vec rows = { 0 };
	char text[256] = "", *end = text;

	assert_ok(op_call_tree_flatten(tree, &rows));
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
	op_call_tree_sum(&tree);
	expect_rows(&tree, "t9 m7 .c4 ..b4 .a3 ..b1 ");
}

static void folds_direct_and_mutual_recursion(void **state)
{
	OP_AUTO_CLEAR(op_call_tree_free) struct op_call_tree tree = { 0 };

	assert_ok(op_call_tree_init(&tree, 1));
	add_stack(&tree, "maaaaax", 4, true);
	add_stack(&tree, "mbcbcbcbcx", 2, true);
	add_stack(&tree, "mbcbcb", 1, true);
	op_call_tree_sum(&tree);
	expect_rows(&tree, "m7 .a4 ..x4 .b3 ..c3 ...x2 ...b1 ");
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
	expect_rows(&callers, "x7 .a6 ..m6 .b1 a3 .m3 ");
}

RUN_TESTS(cmocka_unit_test(lists_the_heaviest_callee_first),
	  cmocka_unit_test(folds_direct_and_mutual_recursion),
	  cmocka_unit_test(splits_self_time_by_caller_as_far_as_the_threshold))
