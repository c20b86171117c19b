/*
 * Usage: replay_load CPUS SECONDS
 * Makes up the rings of a busy machine, and plays them into the session "opsis_data". Each CPU is
 * sampled 1,000 times a second, and starts a process every 50 ms. A process is named for the
 * function that it runs, and has it where the last with its pid had the other. It is announced in
 * the ring of another CPU, so its names are right only if the rings are merged by time.
 */
#include <link.h>
#include <sys/stat.h>

#include "libop/base/buffer.h"
#include "libop/base/clock.h"
#include "libop/base/parse.h"
#include "libop/image/image.h"
#include "testsuite/bench/made_rings.h"
#include "testsuite/unit/replay.h"

#define BASE UINT64_C(0x7f0000000000)

enum {
	RING_SIZE = 16 << 10,
	STREAM = 1,
	FIRST_PID = 1000,
	PIDS_FOR_A_CPU = 101,
	TICKS_OF_A_PROCESS = 50,
	TICKS_BETWEEN_DRAINS = 4,
	PLACES = 32,
};

struct program {
	char name[8];
	void (*function)(void);
	struct op_file_offset offset;
};

struct machine {
	struct op_perf_layout layout;
	struct op_rings rings;
	struct op_buffer record;
	struct program programs[2];
	struct replay replay;
	uint64_t time;
};

static void alpha(void)
{
	__asm__ volatile(".rept 32\nnop\n.endr");
}

static void beta(void)
{
	__asm__ volatile(".rept 33\nnop\n.endr");
}

#define WORDS(out, ...)                                                                            \
	op_buffer_bytes(out, (uint64_t[]){ __VA_ARGS__ }, sizeof((uint64_t[]){ __VA_ARGS__ }))

/* Move the record, whose first word is left for its header, into a ring. */
static void publish(struct machine *machine, uint32_t cpu, uint32_t type, uint16_t misc)
{
	struct op_buffer *record = &machine->record;
	struct perf_event_header header = { type, misc, (uint16_t)record->size };

	memcpy(record->bytes, &header, sizeof(header));
	made_ring_write(&machine->rings, cpu, (struct op_bytes){ record->bytes, record->size });
	record->size = 0;
	machine->time++;
}

static void publish_with_trailer(struct machine *machine, uint32_t cpu, uint64_t task,
				 uint32_t type, uint16_t misc)
{
	WORDS(&machine->record, task, machine->time, cpu, STREAM);
	publish(machine, cpu, type, misc);
}

static void start_process(struct machine *machine, uint32_t cpu, uint64_t task,
			  const struct program *program)
{
	static const char path[16] = "/proc/self/exe";
	struct op_buffer *record = &machine->record;
	struct stat self;

	assert_int_equal(stat(path, &self), 0);
	WORDS(record, 0, op_pair(1, (uint32_t)task), op_pair(1, (uint32_t)task), machine->time);
	publish_with_trailer(machine, cpu, task, PERF_RECORD_FORK, 0);
	WORDS(record, 0, task);
	op_buffer_bytes(record, program->name, sizeof(program->name));
	publish_with_trailer(machine, cpu, task, PERF_RECORD_COMM, PERF_RECORD_MISC_COMM_EXEC);
	WORDS(record, 0, task, BASE, PLACES, program->offset.value, 0, self.st_ino, 0, 0);
	op_buffer_bytes(record, path, sizeof(path));
	publish_with_trailer(machine, cpu, task, PERF_RECORD_MMAP2, 0);
}

static void run_tick(struct machine *machine, uint32_t cpu, uint64_t tick)
{
	uint32_t other_cpu = (cpu + 1) % (uint32_t)machine->rings.all.count;
	uint64_t serial = tick / TICKS_OF_A_PROCESS;
	uint32_t pid = FIRST_PID + cpu * PIDS_FOR_A_CPU + (uint32_t)(serial % PIDS_FOR_A_CPU);
	uint64_t task = op_pair(pid, pid);

	if (tick % TICKS_OF_A_PROCESS == 0)
		start_process(machine, other_cpu, task, &machine->programs[serial % 2]);
	WORDS(&machine->record, 0, STREAM, BASE + op_hash_mix(tick, cpu) % PLACES, task,
	      machine->time, cpu);
	publish(machine, cpu, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER);
	if (tick % TICKS_OF_A_PROCESS != TICKS_OF_A_PROCESS - 1)
		return;
	WORDS(&machine->record, 0, task, task, machine->time);
	publish_with_trailer(machine, other_cpu, task, PERF_RECORD_EXIT, 0);
}

static void drain(struct machine *machine)
{
	OP_AUTO_CLEAR(op_queue_free) struct op_queue queue = { 0 };
	OP_AUTO_CLEAR(op_queue_free) struct op_queue due = { 0 };

	assert_ok(op_rings_drain(&machine->rings, &machine->layout, &queue));
	assert_ok(op_queue_take(&queue, machine->time, &due));
	op_vec_each(item, &due.items)
		assert_ok(op_playback_take(&machine->replay.playback, item->record));
}

static void build(struct machine *machine, uint32_t cpus)
{
	OP_AUTO(op_image_close) struct op_image *self = NULL;
	struct perf_event_attr attr = { .sample_type = OP_PERF_COMMON_FIELDS,
					.sample_period = REPLAY_PERIOD,
					.sample_id_all = true };
	uint32_t *event;

	machine->rings = made_rings(cpus, RING_SIZE);
	assert_ok(op_vec_push(&machine->layout.events, attr));
	assert_ok(op_index_map_slot(&machine->layout.streams, STREAM, 0, &event));

	assert_ok(op_image_open_path("/proc/self/exe", OP_IMAGE_COPY, &self));
	for (size_t i = 0; i < OP_COUNT_OF(machine->programs); i++) {
		struct program *program = &machine->programs[i];
		struct op_image_addr at = { (uintptr_t)program->function - _r_debug.r_map->l_addr };

		assert_true(
			op_segments_offset(&op_image_info(self)->segments, at, &program->offset));
	}
}

int main(int count, char **words)
{
	static struct machine machine = { .programs = { { "alpha", alpha }, { "beta", beta } } };
	uint64_t cpus, seconds;

	if (count != 3 || !op_parse_number(words[1], &cpus) || !op_parse_number(words[2], &seconds))
		return 2;
	build(&machine, (uint32_t)cpus);
	replay_start(&machine.replay, false);
	for (uint64_t tick = 0; tick < seconds * OP_SECOND / REPLAY_PERIOD; tick++) {
		machine.time = (tick + 1) * REPLAY_PERIOD;
		for (uint32_t cpu = 0; cpu < cpus; cpu++)
			run_tick(&machine, cpu, tick);
		if (tick % TICKS_BETWEEN_DRAINS == TICKS_BETWEEN_DRAINS - 1)
			drain(&machine);
	}
	replay_finish(&machine.replay);
	return 0;
}
