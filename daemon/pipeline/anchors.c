#include "daemon/pipeline/anchors.h"

/*
 * Frames that a thread has returned from stay in memory, anchor and all. If all the callers of its
 * next sample are among those that were read, that may have been this later stack, with dead
 * frames under it.
 */
static bool may_have_been_read_for(const struct op_last_reading *last,
				   const struct op_unwound *next)
{
	if (!last->outer_sites.count || op_ending_is_truncated(next->ending) ||
	    next->sites.count <= next->kernel_sites + 1)
		return false;

	size_t callers = next->sites.count - next->kernel_sites - 1;
	return callers <= last->outer_sites.count &&
	       !memcmp(next->sites.at + next->sites.count - callers,
		       last->outer_sites.at + last->outer_sites.count - callers,
		       callers * sizeof(void *));
}

struct op_error *op_anchors_add(struct op_anchors *anchors, struct op_last_reading *last,
				struct op_unwound *stack, uint64_t time)
{
	struct op_anchor *anchor;

	if (may_have_been_read_for(last, stack) &&
	    (anchor = op_anchors_find(anchors, last->anchor)))
		anchor->ambiguous = true;
	last->outer_sites.count = 0;
	if (stack->ending != OP_END_INFERRED)
		return NULL;

	size_t count = stack->sites.count - stack->sure_sites;
	OP_TRY(op_vec_extend(&last->outer_sites, count));
	memcpy(last->outer_sites.at, stack->sites.at + stack->sure_sites, count * sizeof(void *));
	last->anchor = stack->anchor;

	struct op_anchor seen = { .chain = op_hash_bytes(last->outer_sites.at,
							 count * sizeof(void *)) };
	OP_TRY(op_anchors_slot(anchors, stack->anchor, seen, &anchor));
	anchor->repeated = anchor->last_seen;
	anchor->last_seen = time;
	anchor->ambiguous |= anchor->chain != seen.chain;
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
