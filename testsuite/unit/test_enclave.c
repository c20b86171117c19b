/* Samples as SGX hardware gives them, on the host's trampoline. The enclaves are announced here. */
#include "daemon/pipeline/maps.h"
#include "libop/base/clock.h"
#include "libop/base/file.h"
#include "libop/journal/writer.h"
#include "testsuite/unit/replay.h"
#include "testsuite/unit/support.h"

#define FIRST UINT64_C(0x200000000)
#define SECOND UINT64_C(0x300000000)
#define SIZE UINT64_C(0x100000)
#define TCS UINT64_C(0x41000)

enum {
	RAX = 0,
	RCX = 2,
	RBX = 3,
	ERESUME = 3,
};

#ifdef __x86_64__
__asm__(".pushsection .text\n"
	".type trampoline, @function\n"
	"trampoline: .byte 0x0f, 0x01, 0xd7\n"
	".size trampoline, 3\n"
	".type after_system_call, @function\n"
	"after_system_call: nop; nop; ret\n"
	".size after_system_call, 3\n"
	".popsection");
#endif
extern const char trampoline[] __attribute__((weak)), after_system_call[] __attribute__((weak));

static uint64_t now(void *context)
{
	return op_clock_read(CLOCK_MONOTONIC);
}

static void take_now(struct replay *replay, struct op_record record)
{
	replay->time = now(NULL) - REPLAY_PERIOD;
	record.pid = (uint32_t)getpid();
	replay_record(replay, record);
}

static void take_own_mappings(struct replay *replay)
{
	OP_AUTO_FREE char *maps = NULL;
	struct op_record line = { OP_RECORD_MAP };

	assert_ok(op_file_read_text(&maps, "/proc/self/maps"));
	for (char *rest = maps; rest;) {
		char *text = strsep(&rest, "\n");

		if (strstr(text, " r-xp ") && op_maps_parse(text, &line))
			take_now(replay, line);
	}
}

static void announce(enum op_code_kind kind, uint64_t start, const char *path)
{
	assert_true(op_journal_write(&(struct op_code_event){
		.kind = (uint16_t)kind, .address = start, .other = start + SIZE, .text = path }));
}

static void interrupt(struct replay *replay, const char *at, uint64_t tcs, unsigned times)
{
	struct op_record record = { OP_RECORD_SAMPLE, .sample = { .ip = { (uintptr_t)at },
								  .has_user_state = true,
								  .arch = &op_arch_x86_64 } };
	uint64_t *registers = record.sample.registers.value;

	registers[RAX] = ERESUME;
	registers[RBX] = tcs;
	registers[RCX] = registers[op_arch_x86_64.pc] = (uintptr_t)at;
	while (times--)
		take_now(replay, record);
}

static void charges_the_enclave_whose_range_holds_rbx(void **state)
{
	struct replay replay = { .host = { .now = now, .is_live = true } };
	OP_AUTO_FREE char *here = getcwd(NULL, 0);

	if (!trampoline)
		skip();
	setenv("OPSIS_JOURNAL_DIR", here, true);
	replay_start(&replay, true);
	take_now(&replay, (struct op_record){ OP_RECORD_EXEC, .text = "host" });
	announce(OP_CODE_MODULE, FIRST, "/first.so");
	announce(OP_CODE_MODULE, SECOND, "/second.so");
	take_own_mappings(&replay);
	interrupt(&replay, trampoline, FIRST + TCS, 32);
	interrupt(&replay, trampoline, SECOND + TCS, 16);
	announce(OP_CODE_MODULE, FIRST, "/third.so");
	interrupt(&replay, trampoline, FIRST + TCS, 8);
	announce(OP_CODE_MODULE_END, SECOND, NULL);
	interrupt(&replay, trampoline, SECOND + TCS, 4);
	interrupt(&replay, after_system_call, SECOND + TCS, 2);
	interrupt(&replay, trampoline, FIRST + TCS + 8, 1);
	replay_finish(&replay);

	const char *report = output_of("report");
	const char *const rows[] = { " 32  first.so ",
				     " 16  second.so ",
				     " 8  third.so ",
				     " 4  [enclave] ",
				     "after_system_call\n",
				     "trampoline",
				     "it is an enclave on SGX hardware" };
	for (size_t i = 0; i < OP_COUNT_OF(rows); i++)
		if (!strstr(report, rows[i]))
			assert_string_equal(report, rows[i]);
}

RUN_TESTS(test_in_scratch(charges_the_enclave_whose_range_holds_rbx))
