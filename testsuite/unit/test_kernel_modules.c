#include <inttypes.h>

#include "daemon/pipeline/kernel_modules.h"
#include "testsuite/unit/support.h"

static char heard[256];

static struct op_error *hear(void *context, const struct op_record *record)
{
	size_t length = strlen(heard);

	snprintf(heard + length, sizeof(heard) - length, "%s%s %" PRIx64 "-%" PRIx64 "|",
		 record->text, record->map.problem ? "?" : "", record->map.addresses.start,
		 record->map.addresses.end);
	return NULL;
}

static void assert_news(struct op_kernel_modules *known, const char *list, const char *expected)
{
	*heard = '\0';
	write_text("modules", list);
	assert_ok(op_kernel_modules_update(known, "modules", 1, (struct op_record_sink){ hear }));
	assert_string_equal(heard, expected);
}

static void tells_of_modules_as_they_come_and_go(void **state)
{
	struct op_kernel_modules known = { 0 };

	assert_news(&known,
		    "b 4096 0 - Live 0x2000\na 8192 0 - Live 0x1000 (O)\nc 9 0 - Live 0x0\n",
		    "a 1000-2000|b 2000-3000|");
	assert_news(&known, "b 4096 7 - Live 0x2000\na 8192 1 b, Live 0x1000 (O)\n", "");
	assert_news(&known, "d 256 0 - Live 0x2000\na 8192 0 - Live 0x1000 (O)\n",
		    "unloaded? 2000-3000|d 2000-2100|");
	op_kernel_modules_free(&known);
}

RUN_TESTS(test_in_scratch(tells_of_modules_as_they_come_and_go))
