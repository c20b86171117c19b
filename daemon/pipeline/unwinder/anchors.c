#include "daemon/pipeline/unwinder/anchors.h"

#include "daemon/pipeline/functions.h"

/*
 * Frames that a thread has returned from stay in memory, anchor and all. If its next sample has the
 * very callers that were read, but they lead to another function, then what was read may have
 * been that later stack, with dead frames under it.
 */
static struct op_error *doubt_last_reading(struct op_anchors *anchors,
					   const struct op_last_reading *last,
					   const struct op_unwound *next)
{
	size_t frames = next->sites.count - next->kernel_sites;
	bool same_function;

	if (frames < 2 || frames > last->sites.count || op_ending_is_truncated(next->ending))
		return NULL;
	struct op_site *const *read = last->sites.at + last->sites.count - frames;
	struct op_site *const *sampled = next->sites.at + next->kernel_sites;
	if (memcmp(read + 1, sampled + 1, (frames - 1) * sizeof(void *)) != 0)
		return NULL;
	OP_TRY(op_sites_share_function(*read, *sampled, &same_function));

	struct op_read_frame *anchor = op_anchors_find(anchors, last->anchor);
	if (anchor && !same_function)
		anchor->ambiguous = true;
	return NULL;
}

static struct op_error *note_caller(struct op_anchors *anchors, uint64_t key, uint64_t caller,
				    uint64_t time, struct op_read_frame **frame)
{
	OP_TRY(op_anchors_slot(anchors, key, (struct op_read_frame){ caller }, frame));
	(*frame)->repeated = (*frame)->last_seen;
	(*frame)->last_seen = time;
	(*frame)->ambiguous |= (*frame)->caller != caller;
	return NULL;
}

/*
 * Every frame counts, not the anchor alone. Where the depth varies, each anchor is seen only once,
 * but the frame at which two callers' stacks join is seen with both.
 */
static struct op_error *note_callers(struct op_anchors *anchors, const struct op_record *sample,
				     const struct op_unwound *stack, bool *ambiguous)
{
	struct op_read_frame *frame;
	uint64_t caller = 0;
	/* oneDNN's kernels move to a stack of their own, and one driver calls them from many
	 * places. */
	bool by_function = stack->anchor_is_weak &&
			   op_module_is_generated(stack->sites.at[stack->sure_sites - 1]->module);

	for (size_t i = stack->sites.count; i-- > stack->sure_sites;) {
		uintptr_t place = (uintptr_t)stack->sites.at[i];

		if (by_function)
			OP_TRY(op_site_function_key(stack->sites.at[i], &place));
		uint64_t key = op_hash_mix(op_hash_mix(sample->tid, place),
					   stack->stack_pointers.at[i - stack->kernel_sites]);

		OP_TRY(note_caller(anchors, key, OP_EXCHANGE(caller, key), sample->time, &frame));
		*ambiguous |= frame->ambiguous;
	}
	OP_TRY(note_caller(anchors, stack->anchor, caller, sample->time, &frame));
	/* Readings favour the callers that a thread waits under, and may never meet the others. */
	*ambiguous |= frame->ambiguous |= stack->found_blocked;
	return NULL;
}

struct op_error *op_anchors_add(struct op_anchors *anchors, struct op_last_reading *last,
				const struct op_record *sample, struct op_unwound *stack)
{
	bool ambiguous = false;

	OP_TRY(doubt_last_reading(anchors, last, stack));
	last->sites.count = 0;
	if (stack->ending != OP_END_INFERRED)
		return NULL;

	size_t count = stack->sites.count - stack->sure_sites + 1;
	OP_TRY(op_vec_extend(&last->sites, count));
	memcpy(last->sites.at, stack->sites.at + stack->sure_sites - 1, count * sizeof(void *));
	last->anchor = stack->anchor;

	OP_TRY(note_callers(anchors, sample, stack, &ambiguous));
	if (ambiguous || stack->anchor_changed) {
		stack->ending = stack->anchor_changed ? OP_END_MOVED_ON : OP_END_AMBIGUOUS;
		stack->sites.count = stack->sure_sites;
	}
	return NULL;
}

enum op_ending op_anchors_verdict(const struct op_anchors *anchors, uint64_t anchor, bool is_weak)
{
	uint64_t key = anchor;

	for (size_t depth = 0; key; depth++) {
		const struct op_read_frame *frame = op_anchors_find(anchors, key);

		if (!frame || frame->ambiguous || depth > OP_STACK_DEPTH_LIMIT)
			return OP_END_AMBIGUOUS;
		/* Little shows that such a thread stayed put, so ask for a second reading. */
		if (key == anchor && is_weak && !frame->repeated)
			return OP_END_MOVED_ON;
		key = frame->caller;
	}
	return OP_END_INFERRED;
}

void op_anchors_sweep(struct op_anchors *anchors, uint64_t time)
{
	op_map_each(at, anchors) {
		if (op_map_value(anchors, at).last_seen < time)
			op_anchors_remove(anchors, op_map_key(anchors, at));
	}
}
