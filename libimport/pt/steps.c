#include "libimport/pt/steps.h"

#include <sys/param.h>

struct decoding {
	const struct op_pt_trace *trace;
	const struct op_pt_places *places;
	op_pt_step_vec *steps;
	uint32_t stream;
	size_t next_cut;
};

static int compare_pieces(const void *left, const void *right)
{
	const struct op_pt_piece *a = left, *b = right;

	return OP_COMPARE(a->stream, b->stream) ?: OP_COMPARE(a->offset, b->offset);
}

static struct op_error *keep_event(void *context, const struct op_pt_event *event)
{
	struct decoding *decoding = context;

	if (event->kind == OP_PT_BRANCH && !op_pt_places_may_hold(decoding->places, event->value))
		return NULL;
	return op_vec_push(decoding->steps, (struct op_pt_step){ { event->time },
								 OP_PT_STEP_EVENT,
								 decoding->stream,
								 .event = *event });
}

static struct op_error *feed_piece(struct decoding *decoding, struct op_pt_packets *packets,
				   struct op_pt_piece piece)
{
	struct op_pt_piece end = { piece.stream, piece.offset + piece.bytes.size };
	const uint8_t *bytes = piece.bytes.at;
	size_t done = 0;

	for (; decoding->next_cut < decoding->trace->cuts.count; decoding->next_cut++) {
		const struct op_pt_piece *cut = &decoding->trace->cuts.at[decoding->next_cut];

		if (compare_pieces(cut, &end) > 0)
			break;
		if (compare_pieces(cut, &piece) < 0)
			continue;
		size_t until = cut->offset - piece.offset;
		OP_TRY(op_pt_packets_feed(packets,
					  (struct op_bytes){ bytes + done, until - done }));
		OP_TRY(op_pt_packets_skip(packets));
		done = until;
	}
	return op_pt_packets_feed(packets,
				  (struct op_bytes){ bytes + done, piece.bytes.size - done });
}

/* Decode the stream that starts at the piece `*index`, and step past it. */
static struct op_error *decode_stream(struct decoding *decoding, size_t *index)
{
	OP_AUTO(op_pt_packets_close) struct op_pt_packets *packets = NULL;
	const struct op_pt_trace *trace = decoding->trace;

	OP_TRY(op_pt_packets_open(&trace->rates, keep_event, decoding, &packets));
	decoding->stream = trace->pieces.at[*index].stream;
	for (;;) {
		struct op_pt_piece piece = trace->pieces.at[(*index)++];
		const struct op_pt_piece *next = trace->pieces.at + *index;

		if (*index == trace->pieces.count || next->stream != piece.stream) {
			OP_TRY(feed_piece(decoding, packets, piece));
			return op_pt_packets_finish(packets);
		}
		/* perf pads each piece, even in the middle of a packet. */
		uint64_t distance = next->offset - piece.offset;
		piece.bytes.size = MIN(piece.bytes.size, distance);
		OP_TRY(feed_piece(decoding, packets, piece));
		if (piece.bytes.size < distance)
			OP_TRY(op_pt_packets_skip(packets));
	}
}

struct op_error *op_pt_steps_decode(struct op_pt_trace *trace, const struct op_pt_places *places,
				    op_pt_step_vec *steps)
{
	struct decoding decoding = { trace, places, steps };

	op_vec_each(item, &trace->sideband.items)
		OP_TRY(op_vec_push(steps, (struct op_pt_step){ item->time, OP_PT_STEP_RECORD,
							       .record = item->record }));
	op_vec_each(to, &trace->switches)
		OP_TRY(op_vec_push(
			steps, (struct op_pt_step){
				       { to->time }, OP_PT_STEP_SWITCH, to->stream, .to = to }));
	op_vec_sort(&trace->pieces, compare_pieces);
	op_vec_sort(&trace->cuts, compare_pieces);
	for (size_t index = 0; index < trace->pieces.count;)
		OP_TRY(decode_stream(&decoding, &index));
	return op_ranges_sort(steps);
}
