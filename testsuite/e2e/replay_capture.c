/* Makes a session in this folder of the files "samples" and "maps" (see workloads/capture.c). */
#include <fcntl.h>

#include "daemon/pipeline/maps.h"
#include "libop/base/cursor.h"
#include "libop/base/file.h"
#include "testsuite/unit/replay.h"
#include "testsuite/unit/support.h"
#include "testsuite/workloads/capture.h"

enum {
	PID = 10
};

int main(void)
{
	OP_AUTO_BUFFER struct op_buffer bytes = { 0 };
	OP_AUTO_CLOSE int samples = open("samples", O_RDONLY);
	OP_AUTO_FREE char *maps = NULL;
	struct replay replay = { 0 };

	assert_ok(op_file_read_text(&maps, "maps"));
	assert_ok(op_file_read_rest(samples, "samples", &bytes));
	replay_start(&replay, true);
	replay_record(&replay, (struct op_record){ OP_RECORD_EXEC, PID, .text = "shapes" });
	for (char *rest = maps; rest;) {
		struct op_record record = { OP_RECORD_MAP, PID };

		if (op_maps_parse(strsep(&rest, "\n"), &record) == OP_MAPS_CODE)
			replay_record(&replay, record);
	}

	for (struct op_cursor in = op_cursor_over(bytes.bytes, bytes.size, "samples");
	     op_cursor_left(&in);) {
		struct op_sample_record sample = { .has_user_state = true,
						   .arch = &op_arch_aarch64 };

		sample.registers.known = op_register_bit(OP_REGISTERS_MAX) - 1;
		for (size_t reg = 0; reg < OP_COUNT_OF(((struct captured *)0)->registers); reg++)
			sample.registers.value[reg] = op_cursor_u64(&in);
		sample.ip.value = sample.registers.value[sample.arch->pc];
		sample.stack.size = op_cursor_u64(&in);
		sample.stack.at = op_cursor_bytes(&in, sample.stack.size);
		assert_ok(op_cursor_check(&in));
		replay_record(&replay,
			      (struct op_record){ OP_RECORD_SAMPLE, PID, .sample = sample });
	}
	replay_finish(&replay);
	return 0;
}
