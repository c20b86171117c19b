/*
 * A sampled thread's stack: the window that the kernel copied, and past it the running thread's
 * own memory, which may have changed since. The slots that the last frames in the window were
 * read from are the anchor: while those are unchanged, the thread has probably not left them.
 */
#ifndef OP_UNWINDER_STACK_MEMORY_H
#define OP_UNWINDER_STACK_MEMORY_H

#include "daemon/pipeline/record.h"
#include "libop/base/buffer.h"

enum {
	OP_ANCHOR_FRAMES = 3,
	OP_ANCHOR_SLOTS = 256, /* enough for those frames and the one after them */
};

struct op_stack_memory {
	const struct op_host *host;
	uint32_t tid;
	uint8_t word_size;
	uint64_t window_start;
	struct op_bytes window;

	/* Both are rings, and stop at the first read past the window. */
	uint32_t slots[OP_ANCHOR_SLOTS];
	size_t first_slot_of_frame[OP_ANCHOR_FRAMES + 1];
	size_t slot_count, frames_in_window;

	uint64_t sampled_at;
	bool left_window, unreadable, too_late;
	uint64_t exit_address; /* of that first read */
	uint64_t live_start;
	struct op_buffer live;
};

/* Start on a new sample. `memory` starts zeroed, and keeps its buffer from one to the next. */
void op_stack_memory_begin(struct op_stack_memory *memory, const struct op_host *host,
			   const struct op_record *sample);
void op_stack_memory_free(struct op_stack_memory *memory);

bool op_stack_memory_read_live(struct op_stack_memory *memory, uint64_t address, uint64_t *word);

static inline uint64_t op_stack_word(const void *bytes, uint8_t word_size)
{
	uint64_t wide;
	uint32_t narrow;

	if (word_size == sizeof(wide))
		return *(uint64_t *)memcpy(&wide, bytes, sizeof(wide));
	return *(uint32_t *)memcpy(&narrow, bytes, sizeof(narrow));
}

static inline bool op_stack_memory_read(struct op_stack_memory *memory, uint64_t address,
					uint64_t *word)
{
	uint64_t at = address - memory->window_start;

	if (at >= memory->window.size || memory->window.size - at < memory->word_size)
		return op_stack_memory_read_live(memory, address, word);
	if (!memory->left_window)
		memory->slots[memory->slot_count++ % OP_ANCHOR_SLOTS] = (uint32_t)at;
	*word = op_stack_word((const char *)memory->window.at + at, memory->word_size);
	return true;
}

/* Call this as the walk reaches each frame. */
static inline void op_stack_memory_next_frame(struct op_stack_memory *memory)
{
	if (!memory->left_window)
		memory->first_slot_of_frame[memory->frames_in_window++ % (OP_ANCHOR_FRAMES + 1)] =
			memory->slot_count;
}

/*
 * Whether the anchor is unchanged in the running thread, after the walk. `*hash` is of the thread
 * and the slots' addresses.
 */
bool op_stack_memory_check_anchor(struct op_stack_memory *memory, uint64_t *hash);

#endif
