#include "config.h"

#include "daemon/pipeline/unwinder/epilogue.h"
#include "daemon/pipeline/unwinder/step.h"
#include "testsuite/unit/support.h"

enum {
	RBX = 3,
	RBP = 6,
	RSP = 7,
	STACK = 0x10000,
	SLOTS = 16,
	FIRST_WORD = 500, /* each slot holds this plus its index */
	LIVE_RBX = 77,
};

static struct op_pool pool;
static struct op_epilogue epilogue;
static struct op_registers caller;

#define UNWINDS(code) unwinds(code, sizeof(code) - 1)

/* rbp and slot 1 point to slot 8. */
static bool unwinds(const void *code, size_t size)
{
#ifndef HAVE_ZYDIS
	skip();
#endif
	static const struct op_host host;
	uint64_t stack[SLOTS];
	struct op_record record = { .sample = { .arch = &op_arch_x86_64,
						.registers.known = UINT16_MAX,
						.stack = { stack, sizeof(stack) } } };
	uint64_t *registers = record.sample.registers.value;
	OP_AUTO_CLEAR(op_stack_memory_free) struct op_stack_memory memory = { 0 };

	for (size_t i = 0; i < SLOTS; i++)
		stack[i] = FIRST_WORD + i;
	registers[RSP] = STACK;
	registers[RBP] = stack[1] = STACK + 8 * 8;
	registers[RBX] = LIVE_RBX;
	op_stack_memory_begin(&memory, &host, &record);
	struct op_frame_state state = { record.sample.registers, true };

	assert_ok(op_epilogue_read(&op_arch_x86_64, (struct op_bytes){ code, size }, 0, false,
				   &pool, &epilogue));
	bool stepped = epilogue.rule && op_step(&op_arch_x86_64, epilogue.rule, &memory, &state);
	caller = state.registers;
	return stepped;
}

static void assert_caller(uint64_t return_slot, uint64_t rbx)
{
	assert_int_equal(caller.value[op_arch_x86_64.pc], FIRST_WORD + return_slot);
	assert_int_equal(caller.value[RSP], STACK + 8 * (return_slot + 1));
	assert_true(caller.known & op_register_bit(RBX));
	assert_int_equal(caller.value[RBX], rbx);
}

static void follows_a_loop_to_the_pops(void **state)
{
	/* 1: dec %ebx; jnz 1b; add $16, %rsp; pop %rbx; ret */
	assert_true(UNWINDS("\xff\xcb\x75\xfc\x48\x83\xc4\x10\x5b\xc3"));
	assert_caller(3, FIRST_WORD + 2);
	assert_false(epilogue.passes_calls);
}

static void takes_what_is_yet_to_be_pushed_from_its_register(void **state)
{
	/* push %rbx; xor %ebx, %ebx; pop %rbx; ret */
	assert_true(UNWINDS("\x53\x31\xdb\x5b\xc3"));
	assert_caller(0, LIVE_RBX);
}

static void leaves_a_realigned_frame(void **state)
{
	/* mov 8(%rsp), %rsp; pop %rbx; ret */
	assert_true(UNWINDS("\x48\x8b\x64\x24\x08\x5b\xc3"));
	assert_caller(9, FIRST_WORD + 8);
	/* leave; ret */
	assert_true(UNWINDS("\xc9\xc3"));
	assert_caller(9, LIVE_RBX);
	assert_int_equal(caller.value[RBP], FIRST_WORD + 8);
}

static void gives_up_a_register_that_is_not_restored(void **state)
{
	/* xor %ebx, %ebx; ret */
	assert_true(UNWINDS("\x31\xdb\xc3"));
	assert_false(caller.known & op_register_bit(RBX));
}

static void prefers_a_way_with_no_call(void **state)
{
	/* jz 1f; call *%rax; ret; 1: pop %rbx; pop %rax; ret */
	assert_true(UNWINDS("\x74\x03\xff\xd0\xc3\x5b\x58\xc3"));
	assert_caller(2, FIRST_WORD);
	/* call *%rax; pop %rbx; ret */
	assert_true(UNWINDS("\xff\xd0\x5b\xc3"));
	assert_true(epilogue.passes_calls);
}

static void finds_no_rule_where_the_way_out_is_unsure(void **state)
{
	/* call *%rax; pop %rbx; jz 1f; ret; 1: pop %rbx; ret */
	assert_false(UNWINDS("\xff\xd0\x5b\x74\x01\xc3\x5b\xc3"));
	/* call *%rax, which never returns; then another function: push %rbx; pop %rbx; ret */
	assert_false(UNWINDS("\xff\xd0\x53\x5b\xc3"));
	/* mov (%rdi), %rsp; ret */
	assert_false(UNWINDS("\x48\x8b\x27\xc3"));
	/* push %rbx; ret */
	assert_false(UNWINDS("\x53\xc3"));
	/* jmp *%rax; ret */
	assert_false(UNWINDS("\xff\xe0\xc3"));
	/* 1: jmp 1b */
	assert_false(UNWINDS("\xeb\xfe"));
	/* jmp .-100 */
	assert_false(UNWINDS("\xeb\x9a"));
}

static void survives_random_code(void **state)
{
	static const uint8_t common[] = {
		0x48, 0x53, 0x5b, 0x8b, 0x89, 0x24, 0x64, 0x74, 0xc3, 0xc9
	};
	unsigned found = 0;

	for (int round = 0; round < 3000; round++) {
		uint8_t code[48];

		for (size_t i = 0; i < sizeof(code); i++)
			code[i] = random_below(4) ? common[random_below(sizeof(common))]
						  : (uint8_t)random_below(256);
		found += unwinds(code, sizeof(code));
	}
	assert_in_range(found, 100, 2900);
}

RUN_TESTS(cmocka_unit_test(follows_a_loop_to_the_pops),
	  cmocka_unit_test(takes_what_is_yet_to_be_pushed_from_its_register),
	  cmocka_unit_test(leaves_a_realigned_frame),
	  cmocka_unit_test(gives_up_a_register_that_is_not_restored),
	  cmocka_unit_test(prefers_a_way_with_no_call),
	  cmocka_unit_test(finds_no_rule_where_the_way_out_is_unsure),
	  cmocka_unit_test(survives_random_code))
