#include "daemon/pipeline/anchors.h"

struct op_error *op_anchors_add(struct op_anchors *anchors, const struct op_unwound *stack,
				uint64_t time, bool *ambiguous)
{
	struct op_anchor *anchor, first = { 0 };

	first.chain = op_hash_bytes(stack->sites.at + stack->sure_sites,
				    (stack->sites.count - stack->sure_sites) * sizeof(void *));
	OP_TRY(op_anchors_slot(anchors, stack->anchor, first, &anchor));
	anchor->repeated = anchor->last_seen;
	anchor->last_seen = time;
	*ambiguous = anchor->ambiguous |= anchor->chain != first.chain;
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
