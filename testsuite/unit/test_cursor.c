#include "libop/base/buffer.h"
#include "libop/base/cursor.h"
#include "testsuite/unit/support.h"

static void reads_both_byte_orders(void **state)
{
	struct op_cursor in = op_cursor_over("\1\2\3\4\5\6", 6, "data");

	assert_int_equal(op_cursor_u16(&in), 0x0201);
	in.big_endian = true;
	assert_int_equal(op_cursor_u32(&in), 0x03040506);
	assert_ok(op_cursor_check(&in));
}

static void stays_failed_and_says_where(void **state)
{
	struct op_cursor in = op_cursor_over("\1\2\3", 3, "data");

	op_cursor_u8(&in);
	assert_int_equal(op_cursor_u32(&in), 0);
	assert_int_equal(op_cursor_u8(&in), 0);
	assert_fails(op_cursor_check(&in), OP_ECORRUPT, "data is damaged or cut short at byte 1");
}

static void keeps_strings_and_slices_in_bounds(void **state)
{
	struct op_cursor in = op_cursor_over("ab\0cde", 6, "data");
	struct op_cursor slice = op_cursor_slice(&in, 5);

	assert_string_equal(op_cursor_string(&slice), "ab");
	assert_string_equal(op_cursor_string(&slice), "");
	assert_true(slice.failed);
	assert_false(in.failed);
	assert_true(op_cursor_slice(&in, UINT64_MAX).failed);
}

static void reads_the_varints_that_a_buffer_writes(void **state)
{
	OP_AUTO_BUFFER struct op_buffer out = { 0 };

	op_buffer_varint(&out, 624485);
	assert_memory_equal(out.bytes, "\xe5\x8e\x26", 3);
	for (unsigned bits = 0; bits < 64; bits++)
		op_buffer_varint(&out, UINT64_MAX >> bits);

	struct op_cursor in = op_cursor_over(out.bytes + 3, out.size - 3, "data");
	for (unsigned bits = 0; bits < 64; bits++)
		assert_int_equal(op_cursor_varint(&in), UINT64_MAX >> bits);
	assert_ok(op_cursor_check(&in));
}

RUN_TESTS(cmocka_unit_test(reads_both_byte_orders), cmocka_unit_test(stays_failed_and_says_where),
	  cmocka_unit_test(keeps_strings_and_slices_in_bounds),
	  cmocka_unit_test(reads_the_varints_that_a_buffer_writes))
