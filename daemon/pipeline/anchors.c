#include "daemon/pipeline/anchors.h"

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

	struct op_anchor *anchor = op_anchors_find(anchors, last->anchor);
	if (anchor && !same_function)
		anchor->ambiguous = true;
	return NULL;
}

struct op_error *op_anchors_add(struct op_anchors *anchors, struct op_last_reading *last,
				struct op_unwound *stack, uint64_t time)
{
	struct op_anchor *anchor;

	OP_TRY(doubt_last_reading(anchors, last, stack));
	last->sites.count = 0;
	if (stack->ending != OP_END_INFERRED)
		return NULL;

	size_t count = stack->sites.count - stack->sure_sites;
	struct op_site *const *outer = stack->sites.at + stack->sure_sites;
	OP_TRY(op_vec_extend(&last->sites, count + 1));
	memcpy(last->sites.at, outer - 1, (count + 1) * sizeof(void *));
	last->anchor = stack->anchor;

	struct op_anchor seen = { .chain = op_hash_bytes(outer, count * sizeof(void *)) };
	OP_TRY(op_anchors_slot(anchors, stack->anchor, seen, &anchor));
	anchor->repeated = anchor->last_seen;
	anchor->last_seen = time;
	/* Readings favour the chain that a thread waits under, and may never meet the one it works
	 * under. */
	anchor->ambiguous |= anchor->chain != seen.chain || stack->found_blocked;
	if (anchor->ambiguous || stack->anchor_changed) {
		stack->ending = stack->anchor_changed ? OP_END_MOVED_ON : OP_END_AMBIGUOUS;
		stack->sites.count = stack->sure_sites;
	}
	return NULL;
}

enum op_ending op_anchors_verdict(const struct op_anchors *anchors, uint64_t anchor, bool is_weak)
{
	const struct op_anchor *known = op_anchors_find(anchors, anchor);

	if (!known || known->ambiguous)
		return OP_END_AMBIGUOUS;
	/* Little shows that such a thread stayed put, so ask for a second reading that agrees. */
	return is_weak && !known->repeated ? OP_END_MOVED_ON : OP_END_INFERRED;
}

void op_anchors_sweep(struct op_anchors *anchors, uint64_t time)
{
	op_map_each(at, anchors) {
		if (op_map_value(anchors, at).last_seen < time)
			op_anchors_remove(anchors, op_map_key(anchors, at));
	}
}
