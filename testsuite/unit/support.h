/* What the unit tests share. */
#ifndef UNIT_SUPPORT_H
#define UNIT_SUPPORT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "libop/base/error.h"

#define assert_ok(call) assert_ok_at(call, __FILE__, __LINE__)
void assert_ok_at(struct op_error *error, const char *file, int line);

/* The call fails with that code, and `words` are in its message or remedy. */
void assert_fails(struct op_error *error, enum op_error_code code, const char *words);

/* A seeded number below `limit`. */
uint64_t random_below(uint64_t limit);

/* Run the test in a new, empty folder. */
int enter_scratch(void **state);
int leave_scratch(void **state);
#define test_in_scratch(test) cmocka_unit_test_setup_teardown(test, enter_scratch, leave_scratch)

/* Makes the folders on the way. */
void write_file(const char *path, const void *bytes, size_t size);
void write_text(const char *path, const char *text);

#define RUN_TESTS(...)                                                                             \
	int main(void)                                                                             \
	{                                                                                          \
		const struct CMUnitTest tests[] = { __VA_ARGS__ };                                 \
		cmocka_set_message_output(CM_OUTPUT_TAP);                                          \
		return cmocka_run_group_tests(tests, NULL, NULL);                                  \
	}

#endif
