#include "pt/decode/sequence.h"

#include "libop/base/cursor.h"

/* Hand over the first `size` bytes: a counter's, or a single one. */
static struct op_error *release(struct op_pt_sequence *sequence, unsigned size, uint64_t time,
				const struct op_pt_sink *sink)
{
	struct op_cursor in = op_cursor_over(sequence->bytes, size, "marker bytes");
	struct op_pt_mark mark = { size == 1 ? OP_MARK_BYTE : OP_MARK_COUNTER, time,
				   op_cursor_uint(&in, size) };

	sequence->count -= size;
	memmove(sequence->bytes, sequence->bytes + size, sequence->count);
	sequence->follows_end = false;
	sequence->is_long_run |= size == 1;
	/* After a loss, a byte may be the rest of a counter. */
	return size == 1 && sequence->follows_loss ? NULL : sink->take(sink->context, mark);
}

static struct op_error *settle(struct op_pt_sequence *sequence, bool precedes_begin, uint64_t time,
			       const struct op_pt_sink *sink)
{
	unsigned claimed = precedes_begin ? OP_PT_COUNTER_BYTES : 0;

	if (sequence->follows_end && sequence->count >= OP_PT_COUNTER_BYTES + claimed)
		OP_TRY(release(sequence, OP_PT_COUNTER_BYTES, time, sink));
	while (sequence->count) {
		bool is_counter =
			sequence->count == OP_PT_COUNTER_BYTES &&
			(precedes_begin || !(sequence->is_long_run || sequence->follows_loss));

		OP_TRY(release(sequence, is_counter ? OP_PT_COUNTER_BYTES : 1, time, sink));
	}
	*sequence = (struct op_pt_sequence){ 0 };
	return NULL;
}

struct op_error *op_pt_sequence_add(struct op_pt_sequence *sequence, struct op_pt_mark mark,
				    const struct op_pt_sink *sink)
{
	bool is_index = mark.kind == OP_MARK_INDEX;

	if (mark.kind == OP_MARK_BYTE) {
		if (sequence->count == sizeof(sequence->bytes))
			OP_TRY(release(sequence, sequence->follows_end ? OP_PT_COUNTER_BYTES : 1,
				       mark.time, sink));
		sequence->bytes[sequence->count++] = (uint8_t)mark.value;
		return NULL;
	}
	/* Any code may happen to branch as a flush does. */
	if (mark.kind == OP_MARK_SLOW && (!sequence->follows_end || sequence->count))
		return NULL;
	sequence->follows_loss |= mark.kind == OP_MARK_LOST;
	OP_TRY(settle(sequence, is_index && !(mark.value & 1), mark.time, sink));
	sequence->follows_end = is_index && mark.value & 1;
	sequence->follows_loss = mark.kind == OP_MARK_LOST;
	return sink->take(sink->context, mark);
}

struct op_error *op_pt_sequence_finish(struct op_pt_sequence *sequence, uint64_t time,
				       const struct op_pt_sink *sink)
{
	return settle(sequence, false, time, sink);
}
