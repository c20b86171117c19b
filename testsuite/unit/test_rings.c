/* From the bytes in a ring to records in order: rings.c, perf_record.c and queue.c. */
#include <elf.h>

#include "daemon/live/rings.h"
#include "libop/base/buffer.h"
#include "testsuite/unit/support.h"

enum {
	RING_SIZE = 16384,
	STREAM = 77,
	WINDOW = 1024
};

struct machine {
	struct op_perf_layout layout;
	struct op_rings rings;
	struct op_ring ring[2];
	struct perf_event_mmap_page control[2];
	uint8_t data[2][RING_SIZE], joined[UINT16_MAX];
	struct op_queue queue, due;
};

static int start_machine(void **state)
{
	struct machine *machine = *state = calloc(1, sizeof(*machine));
	struct perf_event_attr attr = {
		.sample_type = OP_PERF_COMMON_FIELDS | PERF_SAMPLE_CALLCHAIN |
			       PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
		.sample_period = 5000,
		.sample_id_all = true,
		.sample_regs_user = op_arch_perf_mask(&op_arch_x86_64),
	};
	uint32_t *event;

	for (size_t cpu = 0; cpu < 2; cpu++)
		machine->ring[cpu] = (struct op_ring){ -1, (uint32_t)cpu, &machine->control[cpu],
						       machine->data[cpu] };
	machine->rings = (struct op_rings){ { machine->ring, 2, 2 }, RING_SIZE, machine->joined };
	machine->layout.machine = EM_X86_64;
	assert_ok(op_vec_push(&machine->layout.events, attr));
	assert_ok(op_index_map_slot(&machine->layout.streams, STREAM, 0, &event));
	return 0;
}

static int stop_machine(void **state)
{
	OP_AUTO_FREE struct machine *machine = *state;

	op_perf_layout_free(&machine->layout);
	op_queue_free(&machine->queue);
	op_queue_free(&machine->due);
	return 0;
}

#define WORDS(out, ...)                                                                            \
	op_buffer_bytes(out, (uint64_t[]){ __VA_ARGS__ }, sizeof((uint64_t[]){ __VA_ARGS__ }))

static void set_header(struct op_buffer *record, uint32_t type, uint16_t misc)
{
	struct perf_event_header header = { type, misc, (uint16_t)record->size };

	memcpy(record->bytes, &header, sizeof(header));
}

/* Register N of the kernel's order holds 0x100000000 + N; 24 bytes of the window are valid. */
static void make_sample(struct op_buffer *out, uint64_t time, uint64_t abi)
{
	WORDS(out, 0, STREAM, 0xffff0010, op_pair(11, 10), time, 1);
	WORDS(out, 5, PERF_CONTEXT_KERNEL, 0xffff0010, 0xffff0020, PERF_CONTEXT_USER, 0x400000,
	      abi);
	if (abi == PERF_SAMPLE_REGS_ABI_NONE) {
		WORDS(out, 0);
	} else {
		for (uint64_t number = 0; number < 24; number = number == 8 ? 16 : number + 1)
			WORDS(out, 0x100000000 + number);
		WORDS(out, WINDOW);
		for (uint64_t word = 0; word < WINDOW / 8; word++)
			WORDS(out, time + word);
		WORDS(out, 24);
	}
	set_header(out, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_KERNEL);
}

static void put_sample(struct machine *machine, size_t cpu, uint64_t time)
{
	OP_AUTO_BUFFER struct op_buffer record = { 0 };

	make_sample(&record, time, PERF_SAMPLE_REGS_ABI_64);
	for (size_t i = 0; i < record.size; i++)
		machine->data[cpu][machine->control[cpu].data_head++ % RING_SIZE] = record.bytes[i];
}

static void take(struct machine *machine, uint64_t until)
{
	op_queue_free(&machine->due);
	assert_ok(op_rings_drain(&machine->rings, &machine->layout, &machine->queue));
	assert_ok(op_queue_take(&machine->queue, until, &machine->due));
}

static struct op_error *decode(const struct machine *machine, const struct op_buffer *bytes,
			       struct op_record *record)
{
	return op_perf_record_decode(&machine->layout,
				     (struct op_bytes){ bytes->bytes, bytes->size }, record);
}

static void decodes_a_sample_by_its_abi(void **state)
{
	OP_AUTO_BUFFER struct op_buffer bytes = { 0 };
	struct op_record record;
	const struct op_sample_record *sample = &record.sample;

	make_sample(&bytes, 99, PERF_SAMPLE_REGS_ABI_64);
	assert_ok(decode(*state, &bytes, &record));
	assert_true(record.pid == 10 && record.tid == 11 && record.time == 99 && record.cpu == 1);
	assert_true(sample->in_kernel && sample->period == 5000 && sample->stack.size == 24);
	assert_int_equal(sample->kernel_chain.size, 2 * sizeof(uint64_t));
	assert_int_equal(sample->registers.value[3], 0x100000001); /* rbx */

	bytes.size = 0;
	make_sample(&bytes, 99, PERF_SAMPLE_REGS_ABI_32);
	assert_ok(decode(*state, &bytes, &record));
	assert_ptr_equal(sample->arch, &op_arch_i386);
	assert_int_equal(sample->registers.value[op_arch_i386.sp], 7);

	bytes.size = 0;
	make_sample(&bytes, 99, PERF_SAMPLE_REGS_ABI_NONE);
	assert_ok(decode(*state, &bytes, &record));
	assert_true(!sample->has_user_state && !sample->arch && !sample->stack.size);
}

static void decodes_a_mapping_by_build_id_or_inode(void **state)
{
	OP_AUTO_BUFFER struct op_buffer bytes = { 0 };
	struct op_record record;

	WORDS(&bytes, 0, op_pair(11, 10), 0x7000, 0x2000, 0x1000, op_pair(0xbeef, 2), 1234, 0, 0);
	op_buffer_bytes(&bytes, "/bin/ls", 8);
	WORDS(&bytes, op_pair(11, 10), 99, 1, STREAM);
	set_header(&bytes, PERF_RECORD_MMAP2, 0);
	assert_ok(decode(*state, &bytes, &record));
	assert_true(record.kind == OP_RECORD_MAP && record.time == 99 && record.map.inode == 1234);
	assert_true(record.map.addresses.end == 0x9000 && record.map.file_offset == 0x1000);
	assert_string_equal(record.text, "/bin/ls");

	set_header(&bytes, PERF_RECORD_MMAP2, PERF_RECORD_MISC_MMAP_BUILD_ID);
	assert_ok(decode(*state, &bytes, &record));
	assert_string_equal(record.map.build_id.hex, "efbe");
}

static void decodes_throttling(void **state)
{
	OP_AUTO_BUFFER struct op_buffer bytes = { 0 };
	struct op_record record;

	WORDS(&bytes, 0, 99, STREAM, STREAM, op_pair(11, 10), 99, 1, STREAM);
	set_header(&bytes, PERF_RECORD_THROTTLE, 0);
	assert_ok(decode(*state, &bytes, &record));
	assert_true(record.kind == OP_RECORD_THROTTLE && record.time == 99);
}

static void refuses_a_sample_that_is_cut(void **state)
{
	OP_AUTO_BUFFER struct op_buffer bytes = { 0 };
	struct op_record record;

	make_sample(&bytes, 99, PERF_SAMPLE_REGS_ABI_64);
	while (bytes.size--)
		assert_fails(decode(*state, &bytes, &record), OP_ECORRUPT, "perf record");
}

static void joins_records_that_wrap(void **state)
{
	struct machine *machine = *state;

	for (uint64_t time = 1; time < 200; time++) {
		put_sample(machine, 0, time);
		take(machine, time);
		assert_int_equal(machine->due.items.count, 1);
		assert_memory_equal(machine->due.items.at[0].record->sample.stack.at,
				    ((uint64_t[]){ time, time + 1, time + 2 }), 24);
		assert_int_equal(machine->control[0].data_tail, machine->control[0].data_head);
	}
}

static void merges_cpus_by_time_and_keeps_later_records(void **state)
{
	struct machine *machine = *state;

	for (uint64_t time = 1; time <= 8; time++)
		put_sample(machine, time % 3 == 0, time);
	take(machine, 6);
	assert_int_equal(machine->due.items.count, 6);
	for (size_t i = 0; i < 6; i++)
		assert_int_equal(machine->due.items.at[i].record->time, i + 1);
	take(machine, 100);
	assert_int_equal(machine->due.items.count, 2);
}

static void marks_a_gap_when_a_mapping_might_not_have_fitted(void **state)
{
	struct machine *machine = *state;

	for (uint64_t time = 1; time <= 12; time++)
		put_sample(machine, 0, time);
	take(machine, UINT64_MAX);
	assert_int_equal(machine->due.items.at[11].record->kind, OP_RECORD_SAMPLE);
	assert_int_equal(machine->due.items.at[12].record->kind, OP_RECORD_GAP);
	assert_int_equal(machine->due.items.at[12].record->time, 12);
}

#define TEST(test) cmocka_unit_test_setup_teardown(test, start_machine, stop_machine)
RUN_TESTS(TEST(decodes_a_sample_by_its_abi), TEST(decodes_a_mapping_by_build_id_or_inode),
	  TEST(decodes_throttling), TEST(refuses_a_sample_that_is_cut),
	  TEST(joins_records_that_wrap), TEST(merges_cpus_by_time_and_keeps_later_records),
	  TEST(marks_a_gap_when_a_mapping_might_not_have_fitted))
