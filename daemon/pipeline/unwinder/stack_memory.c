#include "daemon/pipeline/unwinder/stack_memory.h"

#include <sys/param.h>

#include "libop/base/clock.h"

/* Any later, and a whole call by another caller could pass between readings, unseen. */
#define OLDEST_SAMPLE (1500 * OP_MICROSECOND)

/* Most stacks end within the first read. Later ones double, so that a deep one takes few. */
enum {
	FIRST_READ = 32 << 10,
	LARGEST_READ = 1 << 20,
	READ_BEHIND = 256, /* a frame's slots are not read in order of address */
};

void op_stack_memory_begin(struct op_stack_memory *memory, const struct op_host *host,
			   const struct op_record *sample)
{
	const struct op_arch *arch = sample->sample.arch;

	memory->host = host;
	memory->tid = sample->tid;
	memory->word_size = arch->word_size;
	memory->window_start = sample->sample.registers.value[arch->sp];
	memory->window = sample->sample.stack;
	memory->slot_count = memory->frames_in_window = memory->live.size = 0;
	memory->sampled_at = sample->time;
	memory->left_window = memory->unreadable = memory->too_late = false;
}

void op_stack_memory_free(struct op_stack_memory *memory)
{
	op_buffer_free(&memory->live);
}

static bool copy_live(struct op_stack_memory *memory, uint64_t start, size_t size)
{
	const struct op_host *host = memory->host;

	memory->live.size = 0;
	uint8_t *room = op_buffer_room(&memory->live, size);
	if (!room || !host->read_memory)
		return false;
	memory->live_start = start;
	memory->live.size = host->read_memory(host->context, memory->tid,
					      (struct op_runtime_addr){ start }, room, size);
	return memory->live.size > 0;
}

static const uint8_t *live_word(const struct op_stack_memory *memory, uint64_t address)
{
	uint64_t at = address - memory->live_start;

	if (at >= memory->live.size || memory->live.size - at < memory->word_size)
		return NULL;
	return memory->live.bytes + at;
}

bool op_stack_memory_read_live(struct op_stack_memory *memory, uint64_t address, uint64_t *word)
{
	const struct op_host *host = memory->host;

	if (!OP_EXCHANGE(memory->left_window, true)) {
		memory->exit_address = address;
		memory->too_late = host->read_memory &&
				   host->now(host->context) > memory->sampled_at + OLDEST_SAMPLE;
	}
	if (memory->too_late)
		return false;
	if (!live_word(memory, address))
		copy_live(memory, address - READ_BEHIND,
			  MIN(MAX(2 * memory->live.size, FIRST_READ), LARGEST_READ));

	const uint8_t *bytes = live_word(memory, address);
	memory->unreadable |= !bytes;
	if (bytes)
		*word = op_stack_word(bytes, memory->word_size);
	return bytes;
}

bool op_stack_memory_check_anchor(struct op_stack_memory *memory, uint64_t *hash)
{
	size_t frames = memory->frames_in_window;
	size_t oldest = frames > OP_ANCHOR_FRAMES ? frames % (OP_ANCHOR_FRAMES + 1) : 0;
	size_t first = memory->first_slot_of_frame[oldest];
	uint32_t low = UINT32_MAX, high = 0;

	*hash = op_hash_mix(memory->tid, memory->exit_address);
	if (first == memory->slot_count)
		return true;
	if (memory->slot_count - first > OP_ANCHOR_SLOTS)
		return false;
	for (size_t i = first; i < memory->slot_count; i++) {
		low = MIN(low, memory->slots[i % OP_ANCHOR_SLOTS]);
		high = MAX(high, memory->slots[i % OP_ANCHOR_SLOTS]);
	}
	bool unchanged =
		copy_live(memory, memory->window_start + low, high - low + memory->word_size);

	for (size_t i = first; i < memory->slot_count; i++) {
		uint32_t at = memory->slots[i % OP_ANCHOR_SLOTS];
		const uint8_t *now = live_word(memory, memory->window_start + at);

		unchanged &= now &&
			     !memcmp(now, (const char *)memory->window.at + at, memory->word_size);
		*hash = op_hash_mix(*hash, memory->window_start + at);
	}
	return unchanged;
}
