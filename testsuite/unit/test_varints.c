#include "libop/base/buffer.h"
#include "libop/base/map.h"
#include "libop/session/varints.h"
#include "testsuite/unit/support.h"

enum {
	COUNT = 300
};

/* Of any length up to `most_bits`. */
static uint64_t number(size_t index, unsigned most_bits)
{
	return op_hash_mix(most_bits, index) >> (63 - op_hash_mix(1, index) % most_bits);
}

static void reads_numbers_of_every_size_in_any_portions(void **state)
{
	for (unsigned bits = 1; bits <= 64; bits++) {
		OP_AUTO_BUFFER struct op_buffer bytes = { 0 };
		uint64_t values[COUNT];

		for (size_t i = 0; i < COUNT; i++)
			op_buffer_varint(&bytes, number(i, bits));
		struct op_cursor in = op_cursor_over(bytes.bytes, bytes.size, "numbers");
		op_varints_read(&in, values, bits);
		op_varints_read(&in, values + bits, COUNT - bits);
		for (size_t i = 0; i < COUNT; i++)
			assert_int_equal(values[i], number(i, bits));
		assert_ok(op_cursor_check(&in));
		assert_int_equal(op_cursor_left(&in), 0);
	}
}

static void fails_at_the_end_and_on_a_number_that_never_ends(void **state)
{
	uint8_t bytes[COUNT] = { 0 };
	uint64_t values[COUNT + 1];
	struct op_cursor in = op_cursor_over(bytes, sizeof(bytes), "zeros");

	op_varints_read(&in, values, COUNT + 1);
	assert_true(in.failed);

	memset(bytes + 5, 0x80, 11);
	in = op_cursor_over(bytes, sizeof(bytes), "endless");
	op_varints_read(&in, values, 5);
	assert_false(in.failed);
	op_varints_read(&in, values, 1);
	assert_true(in.failed);
}

RUN_TESTS(cmocka_unit_test(reads_numbers_of_every_size_in_any_portions),
	  cmocka_unit_test(fails_at_the_end_and_on_a_number_that_never_ends))
