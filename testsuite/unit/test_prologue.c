#include "config.h"

#include "daemon/pipeline/unwinder/prologue.h"
#include "testsuite/unit/support.h"

enum {
	RBX = 3,
	RBP = 6,
	RSP = 7
};

static struct op_pool pool;
static struct op_prologue prologue;

#define READ(code) read_code(code, sizeof(code) - 1)

static void read_code(const void *code, size_t size)
{
#ifndef HAVE_ZYDIS
	skip();
#endif
	op_prologue_free(&prologue);
	prologue = (struct op_prologue){ 0 };
	assert_ok(op_prologue_read(&op_arch_x86_64, (struct op_bytes){ code, size }, &pool,
				   &prologue));
}

/* A `saved_rbp` of 0 means that it is not saved. */
static void assert_rule(size_t offset, unsigned base, int distance, int saved_rbp)
{
	const struct op_rule *rule = op_prologue_rule(&prologue, offset);
	int found = 0;

	assert_non_null(rule);
	assert_int_equal(rule->cfa.base, base);
	assert_int_equal(rule->cfa.offset, distance);
	for (unsigned i = 0; i < rule->saved_count; i++)
		found = rule->saved[i].target == RBP ? rule->saved[i].offset : found;
	assert_int_equal(found, saved_rbp);
}

static void follows_a_frame_pointer_in_and_out(void **state)
{
	/* push %rbp; mov %rsp, %rbp; push %rax; call *%rax; leave; ret */
	READ("\x55\x48\x89\xe5\x50\xff\xd0\xc9\xc3");
	assert_rule(0, RSP, 8, 0);
	assert_rule(1, RSP, 16, -16);
	assert_rule(6, RBP, 16, -16);
	assert_rule(8, RSP, 8, 0);
	assert_int_equal(prologue.balanced_returns, 1);
}

static void follows_hotspots_frames(void **state)
{
	/* sub $24, %rsp; mov %rbp, 16(%rsp); nop; add $16, %rsp; pop %rbp; ret; then a handler */
	READ("\x48\x83\xec\x18\x48\x89\x6c\x24\x10\x0f\x1f\x44\0\0\x48\x83\xc4\x10\x5d\xc3\x90");
	assert_rule(9, RSP, 32, -16);
	assert_rule(18, RSP, 16, -16);
	assert_rule(19, RSP, 8, 0);
	assert_null(op_prologue_rule(&prologue, 20));
	assert_ptr_equal(prologue.body, op_prologue_rule(&prologue, 9));
}

static void takes_a_prologue_after_a_call(void **state)
{
	/* call *%rax; push %rbp; nop */
	READ("\xff\xd0\x55\x90");
	assert_rule(3, RSP, 16, -16);
}

static void prefers_a_branch_to_falling_out_of_a_call(void **state)
{
	/* jz 1f; push %rbx; call *%rax; 1: ret */
	READ("\x74\x03\x53\xff\xd0\xc3");
	assert_rule(3, RSP, 16, 0);
	assert_rule(5, RSP, 8, 0);
}

static void finds_the_stack_in_a_register_or_gives_up(void **state)
{
	/* mov %rsp, %rbx; and $-64, %rsp; nop; xor %ebx, %ebx; nop */
	READ("\x48\x89\xe3\x48\x83\xe4\xc0\x90\x31\xdb\x90");
	assert_rule(7, RBX, 8, 0);
	assert_null(op_prologue_rule(&prologue, 10));
}

static void gives_up_a_register_that_is_only_in_the_red_zone(void **state)
{
	/* mov %rbp, -8(%rsp); xor %ebp, %ebp; mov -8(%rsp), %rbp; ret */
	READ("\x48\x89\x6c\x24\xf8\x31\xed\x48\x8b\x6c\x24\xf8\xc3");
	assert_false(op_prologue_loses_register(op_prologue_rule(&prologue, 5)));
	assert_true(op_prologue_loses_register(op_prologue_rule(&prologue, 7)));
	assert_false(op_prologue_loses_register(op_prologue_rule(&prologue, 12)));
}

static void reads_any_bytes(void **state)
{
	uint8_t code[400];

	for (int round = 0; round < 3000; round++) {
		for (size_t i = 0; i < sizeof(code); i++)
			code[i] =
				random_below(2)
					? (uint8_t) "\x48\x55\x5d\x89\xe5\xec\x83\x24"[random_below(
						  8)]
					: (uint8_t)random_below(256);
		read_code(code, 1 + random_below(sizeof(code)));
		assert_true(!prologue.indexes[0] ||
			    op_prologue_rule(&prologue, 0)->cfa.offset == 8);
	}
}

RUN_TESTS(cmocka_unit_test(follows_a_frame_pointer_in_and_out),
	  cmocka_unit_test(follows_hotspots_frames),
	  cmocka_unit_test(prefers_a_branch_to_falling_out_of_a_call),
	  cmocka_unit_test(finds_the_stack_in_a_register_or_gives_up),
	  cmocka_unit_test(gives_up_a_register_that_is_only_in_the_red_zone),
	  cmocka_unit_test(takes_a_prologue_after_a_call), cmocka_unit_test(reads_any_bytes))
