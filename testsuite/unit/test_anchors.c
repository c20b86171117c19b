/* Stacks past the window. They are this program's own, copied at their deepest and replayed. */
#include <sys/uio.h>
#include <ucontext.h>

#include "daemon/live/procfs.h"
#include "libop/base/clock.h"
#include "testsuite/unit/replay.h"
#include "testsuite/unit/support.h"
#include "testsuite/workloads/spin.h"

enum {
	WINDOW = 4096,
	DEPTH = 500
};

struct snapshot {
	const struct op_arch *arch;
	struct op_registers registers;
	uint8_t stack[256 << 10];
	size_t size;
	uint64_t own_frame; /* where take_snapshot() saved its frame pointer */
};

static struct snapshot under_a, under_b, shallow_b, *filling;
static const struct snapshot *live;
static uint64_t lateness;
static bool blocked;
static struct replay replay;

FRAME static void take_snapshot(void)
{
	struct snapshot *snapshot = filling;
	const struct op_arch *arch;
	ucontext_t context;

	getcontext(&context);
#if defined(__x86_64__)
	static const int order[] = { REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
				     REG_RBP, REG_RSP, REG_R8,	REG_R9,	 REG_R10, REG_R11,
				     REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP };

	arch = &op_arch_x86_64;
	for (size_t reg = 0; reg < OP_COUNT_OF(order); reg++)
		snapshot->registers.value[reg] = (uint64_t)context.uc_mcontext.gregs[order[reg]];
#else
	arch = &op_arch_aarch64;
	memcpy(snapshot->registers.value, context.uc_mcontext.regs,
	       sizeof(context.uc_mcontext.regs));
	snapshot->registers.value[arch->sp] = context.uc_mcontext.sp;
	snapshot->registers.value[arch->pc] = context.uc_mcontext.pc;
#endif
	snapshot->arch = arch;
	snapshot->own_frame = (uintptr_t)__builtin_frame_address(0);
	snapshot->registers.known = op_register_bit(arch->register_count) - 1;

	struct iovec to = { snapshot->stack, sizeof(snapshot->stack) };
	struct iovec from = { (void *)snapshot->registers.value[arch->sp],
			      sizeof(snapshot->stack) };
	snapshot->size = (size_t)process_vm_readv(getpid(), &to, 1, &from, 1, 0);
}

FRAME static void recurse(int depth, long turn)
{
	if (depth)
		recurse(depth - 1, turn);
	else
		take_snapshot();
	__asm__ volatile("" : : "r"(turn) : "memory");
}

FRAME static void caller_a(int depth, long turn)
{
	recurse(depth, turn);
	__asm__ volatile("");
}

FRAME static void caller_b(int depth, long turn)
{
	recurse(depth, turn);
	__asm__ volatile("");
}

/* All from one call site, so that they differ only in the caller and the turn. */
FRAME static void take_snapshots(long turn_of_b)
{
	const struct {
		struct snapshot *into;
		void (*caller)(int, long);
		int depth;
		long turn;
	} calls[] = { { &under_a, caller_a, DEPTH, 1 },
		      { &under_b, caller_b, DEPTH, turn_of_b },
		      { &shallow_b, caller_b, 5, 1 } };

	for (volatile size_t i = 0; i < OP_COUNT_OF(calls); i++) {
		filling = calls[i].into;
		calls[i].caller(calls[i].depth, calls[i].turn);
	}
}

static uint64_t start_of(const struct snapshot *snapshot)
{
	return snapshot->registers.value[snapshot->arch->sp];
}

static size_t read_live(void *context, uint32_t tid, struct op_runtime_addr from, void *to,
			size_t size)
{
	uint64_t at = live ? from.value - start_of(live) : UINT64_MAX;

	if (!live || at >= live->size)
		return 0;
	size = size < live->size - at ? size : live->size - at;
	memcpy(to, live->stack + at, size);
	return size;
}

static uint64_t now(void *context)
{
	return replay.time + lateness;
}

static bool is_runnable(void *context, uint32_t tid)
{
	return !blocked;
}

static struct op_error *push(void *context, const struct op_record *record)
{
	replay_record(&replay, *record);
	return NULL;
}

static void begin(long turn_of_b)
{
	take_snapshots(turn_of_b);
	assert_int_equal(start_of(&under_a), start_of(&under_b));
	lateness = 0;
	blocked = false;
	replay = (struct replay){
		.host = { .read_memory = read_live, .now = now, .is_runnable = is_runnable }
	};
	replay_start(&replay, true);
	assert_ok(op_procfs_describe((uint32_t)getpid(), (struct op_record_sink){ push }));
}

static void sample(const struct snapshot *sampled, const struct snapshot *then_live, size_t window)
{
	struct op_sample_record taken = { .has_user_state = true,
					  .arch = sampled->arch,
					  .registers = sampled->registers,
					  .stack = { sampled->stack, window } };

	live = then_live;
	replay_record(&replay,
		      (struct op_record){ OP_RECORD_SAMPLE, (uint32_t)getpid(), .sample = taken });
}

static long samples_with(const char *folded, const char *frame)
{
	long samples = 0;

	for (const char *at = folded; (at = strstr(at, frame));)
		samples += strtol(strchr(at, ' '), (char **)&at, 10);
	return samples;
}

static void expect(long a, long b, long truncated, const char *note)
{
	replay_finish(&replay);

	const char *folded = output_of("export --format=folded");
	assert_int_equal(samples_with(folded, ";caller_a;"), a);
	assert_int_equal(samples_with(folded, ";caller_b;"), b);
	assert_int_equal(samples_with(folded, ";[truncated];"), truncated);
	assert_non_null(strstr(output_of("report"), note));
}

static void continues_a_stack_whose_thread_has_stayed(void **state)
{
	begin(1);
	sample(&under_a, &under_a, WINDOW);
	expect(1, 0, 0, "100.0% whole stacks (100.0% inferred)");
}

static void withdraws_a_stack_once_its_anchor_shows_another_caller(void **state)
{
	begin(1);
	sample(&under_a, &under_b, WINDOW);
	for (int i = 0; i < 900; i++)
		sample(&under_a, &under_a, WINDOW);
	expect(0, 0, 901, "several callers");
}

static void learns_of_another_caller_from_an_anchor_that_has_changed(void **state)
{
	begin(2);
	sample(&under_a, &under_a, WINDOW);
	sample(&under_a, &under_b, WINDOW);
	expect(0, 0, 2, "several callers");
}

static void refuses_an_anchor_that_has_changed(void **state)
{
	begin(2);
	sample(&under_a, &under_b, WINDOW);
	expect(0, 0, 1, "moved on");
}

static void refuses_dead_frames_under_a_later_stack(void **state)
{
	static struct snapshot mixed;

	begin(1);
	mixed = under_a;
	size_t reach = start_of(&shallow_b) - start_of(&under_a);
	/* From the return address of take_snapshot() up, leaving out its own frame. */
	size_t own_frame = shallow_b.own_frame + sizeof(void *) - start_of(&shallow_b);
	memcpy(mixed.stack + reach + own_frame, shallow_b.stack + own_frame,
	       under_a.size - reach - own_frame);
	sample(&under_a, &mixed, WINDOW);
	sample(&shallow_b, &mixed, shallow_b.size);
	expect(0, 1, 1, "several callers");
}

static void distrusts_a_chain_that_the_thread_waits_under(void **state)
{
	begin(1);
	sample(&under_a, &under_b, WINDOW);
	blocked = true;
	sample(&under_a, &under_b, WINDOW);
	expect(0, 0, 2, "several callers");
}

static void refuses_a_reading_that_comes_late(void **state)
{
	begin(1);
	lateness = 5 * OP_MILLISECOND;
	sample(&under_a, &under_b, WINDOW);
	expect(0, 0, 1, "moved on");
}

static void wants_two_readings_of_an_anchor_with_no_frames(void **state)
{
	begin(1);
	sample(&under_a, &under_a, 8);
	expect(0, 0, 1, "moved on");

	begin(1);
	sample(&under_a, &under_a, 8);
	sample(&under_a, &under_a, 8);
	expect(2, 0, 0, "100.0% inferred");
}

static void says_so_when_the_thread_cannot_be_read(void **state)
{
	begin(1);
	sample(&under_a, NULL, WINDOW);
	expect(0, 0, 1, "could not be read");
}

RUN_TESTS(test_in_scratch(continues_a_stack_whose_thread_has_stayed),
	  test_in_scratch(withdraws_a_stack_once_its_anchor_shows_another_caller),
	  test_in_scratch(learns_of_another_caller_from_an_anchor_that_has_changed),
	  test_in_scratch(refuses_an_anchor_that_has_changed),
	  test_in_scratch(refuses_dead_frames_under_a_later_stack),
	  test_in_scratch(distrusts_a_chain_that_the_thread_waits_under),
	  test_in_scratch(refuses_a_reading_that_comes_late),
	  test_in_scratch(wants_two_readings_of_an_anchor_with_no_frames),
	  test_in_scratch(says_so_when_the_thread_cannot_be_read))
