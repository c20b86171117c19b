/*
 * Usage: replay_rings PERF_DATA CPUS
 * Plays the kernel's records in a perf.data through the rings of each CPU, as other processes and a
 * little later on each, into the session "opsis_data". Prints the CPU time that the recorder's part
 * took, in microseconds a sample.
 */
#include <fcntl.h>

#include "libimport/perf/container.h"
#include "libop/base/clock.h"
#include "libop/base/parse.h"
#include "libop/image/image.h"
#include "testsuite/bench/made_rings.h"
#include "testsuite/unit/replay.h"

#define STAGGER (37 * OP_MILLISECOND)
#define BETWEEN_DRAINS (4 * OP_MILLISECOND)

enum {
	RING_SIZE = 4 << 20,
	PIDS_FOR_A_CPU = 1 << 22,
	MOST_CPUS = UINT32_MAX / PIDS_FOR_A_CPU,
};

/* The kernel does not write the part of the window that the stack leaves empty. */
struct recorded {
	struct op_range time;
	struct op_bytes head, tail;
	size_t unwritten;
};

struct machine {
	struct op_perf_file file;
	struct op_pool bytes;
	OP_VEC(struct recorded) records;
	uint64_t samples;
	struct op_rings rings;
	size_t next_record[MOST_CPUS];
	struct replay replay;
};

static struct op_bytes kept(struct machine *machine, const uint8_t *bytes, size_t size)
{
	return (struct op_bytes){ op_pool_copy(&machine->bytes, bytes, size), size };
}

static void keep(struct machine *machine, struct op_bytes bytes)
{
	const uint8_t *start = bytes.at;
	size_t head = bytes.size, unwritten = 0;
	struct op_record record;

	assert_ok(op_perf_record_decode(&machine->file.layout, bytes, &record));
	/* The others are of perf's own making. */
	if (!record.time)
		return;
	machine->samples += record.kind == OP_RECORD_SAMPLE;
	if (record.kind == OP_RECORD_SAMPLE && record.sample.stack.size) {
		struct op_bytes stack = record.sample.stack;
		uint64_t window;

		memcpy(&window, (const uint8_t *)stack.at - sizeof(window), sizeof(window));
		head = (size_t)((const uint8_t *)stack.at - start) + stack.size;
		unwritten = window - stack.size;
	}
	struct recorded recorded = {
		{ record.time },
		kept(machine, start, head),
		kept(machine, start + head + unwritten, bytes.size - head - unwritten),
		unwritten,
	};
	assert_ok(op_vec_push(&machine->records, recorded));
}

static void load(struct machine *machine, const char *path)
{
	OP_AUTO(op_image_close) struct op_image *self = NULL;
	struct op_perf_entry entry;

	assert_ok(op_perf_file_open(&machine->file, open(path, O_RDONLY), path));
	assert_ok(op_image_open_path("/proc/self/exe", OP_IMAGE_MAP, &self));
	machine->file.layout.machine = op_image_info(self)->machine;
	for (;;) {
		assert_ok(op_perf_file_next(&machine->file, &(struct op_explainer){ 0 }, &entry));
		if (!entry.bytes.size)
			break;
		if (entry.header.type < OP_PERF_FIRST_OWN_RECORD)
			keep(machine, entry.bytes);
	}
	assert_true(machine->samples);
	assert_ok(op_ranges_sort(&machine->records));
}

static void fill_ring(struct machine *machine, uint32_t cpu, uint64_t now)
{
	for (size_t *next = &machine->next_record[cpu]; *next < machine->records.count; ++*next) {
		const struct recorded *record = &machine->records.at[*next];

		if (record->time.start + cpu * STAGGER > now)
			break;
		made_ring_write(&machine->rings, cpu, record->head);
		machine->rings.all.at[cpu].control->data_head += record->unwritten;
		made_ring_write(&machine->rings, cpu, record->tail);
	}
}

static void move_to_cpu(struct op_queued *item, uint32_t cpu)
{
	struct op_record *record = item->record;

	item->time.start = record->time += cpu * STAGGER;
	record->cpu = cpu;
	record->pid += cpu * PIDS_FOR_A_CPU;
	record->tid += cpu * PIDS_FOR_A_CPU;
	if (record->kind == OP_RECORD_FORK) {
		record->parent.pid += cpu * PIDS_FOR_A_CPU;
		record->parent.tid += cpu * PIDS_FOR_A_CPU;
	}
}

static void drain(struct machine *machine, uint64_t now)
{
	OP_AUTO_CLEAR(op_queue_free) struct op_queue queue = { 0 };
	OP_AUTO_CLEAR(op_queue_free) struct op_queue due = { 0 };

	op_vec_each(ring, &machine->rings.all) {
		struct op_rings only = { { ring, 1 }, RING_SIZE, machine->rings.joined };
		size_t first = queue.items.count;

		assert_ok(op_rings_drain(&only, &machine->file.layout, &queue));
		for (size_t i = first; i < queue.items.count; i++)
			move_to_cpu(&queue.items.at[i], ring->cpu);
	}
	assert_ok(op_queue_take(&queue, now, &due));
	op_vec_each(item, &due.items)
		assert_ok(op_playback_take(&machine->replay.playback, item->record));
}

int main(int count, char **words)
{
	static struct machine machine;
	uint64_t cpus, spent = 0;

	if (count != 3 || !op_parse_number(words[2], &cpus) || !cpus || cpus > MOST_CPUS)
		return 2;
	replay_start(&machine.replay, true);
	load(&machine, words[1]);
	machine.rings = made_rings((uint32_t)cpus, RING_SIZE);
	for (uint64_t now = machine.records.at->time.start;
	     machine.next_record[cpus - 1] < machine.records.count; now += BETWEEN_DRAINS) {
		for (uint32_t cpu = 0; cpu < cpus; cpu++)
			fill_ring(&machine, cpu, now);
		spent -= op_clock_read(CLOCK_THREAD_CPUTIME_ID);
		drain(&machine, now);
		spent += op_clock_read(CLOCK_THREAD_CPUTIME_ID);
	}
	spent -= op_clock_read(CLOCK_THREAD_CPUTIME_ID);
	replay_finish(&machine.replay);
	spent += op_clock_read(CLOCK_THREAD_CPUTIME_ID);
	printf("%.2f\n", (double)spent / OP_MICROSECOND / (double)(machine.samples * cpus));
	return 0;
}
