/*
 * One thread's markers, as a trace shows them, to what the program meant. Bytes have no framing,
 * so eight in a row are a counter's value if they follow an end, precede a begin, or stand alone.
 */
#ifndef OP_DECODE_SEQUENCE_H
#define OP_DECODE_SEQUENCE_H

#include "libop/base/error.h"
#include "libop/journal/mark.h"

enum {
	OP_PT_COUNTER_BYTES = 8
};

struct op_pt_mark {
	enum op_mark_kind kind;
	uint64_t time, value;
};

struct op_pt_sink {
	void *context;
	struct op_error *(*take)(void *context, struct op_pt_mark mark);
};

/* It starts zeroed. */
struct op_pt_sequence {
	uint8_t bytes[2 * OP_PT_COUNTER_BYTES]; /* whose meaning is not yet known */
	unsigned count;
	bool follows_end, follows_loss, is_long_run;
};

/* Bytes reach `sink` late, with the time of the marker that settled them. */
OP_MUST_CHECK struct op_error *op_pt_sequence_add(struct op_pt_sequence *sequence,
						  struct op_pt_mark mark,
						  const struct op_pt_sink *sink);

/* Hand over the bytes that are still held, as when the thread ends. */
OP_MUST_CHECK struct op_error *op_pt_sequence_finish(struct op_pt_sequence *sequence, uint64_t time,
						     const struct op_pt_sink *sink);

#endif
