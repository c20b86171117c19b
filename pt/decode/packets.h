/* The bytes of one Intel Processor Trace, in pieces of any size, to what markers are made of. */
#ifndef OP_DECODE_PACKETS_H
#define OP_DECODE_PACKETS_H

#include "libop/base/cleanup.h"
#include "libop/base/pool.h"
#include "pt/decode/trace_clock.h"

enum op_pt_event_kind {
	OP_PT_BRANCH, /* an indirect one; the value is its target */
	OP_PT_FLUSH,  /* the last three branches were those that flag a slow region */
	OP_PT_WRITE,  /* the value is PTWRITE's payload */
	OP_PT_GAP,    /* packets are missing from here, */
	OP_PT_RESUME, /* to here */
};

struct op_pt_event {
	enum op_pt_event_kind kind;
	uint64_t time; /* in nanoseconds; it never goes back */
	uint64_t value;
};

typedef struct op_error *op_pt_listener(void *context, const struct op_pt_event *event);

struct op_pt_packets;

/* Errors: OP_EUNSUPPORTED in a build without libipt. */
OP_MUST_CHECK struct op_error *op_pt_packets_open(const struct op_pt_rates *rates,
						  op_pt_listener *listener, void *context,
						  struct op_pt_packets **packets);
void op_pt_packets_close(struct op_pt_packets *packets);
OP_DEFINE_AUTO(struct op_pt_packets *, op_pt_packets_close);

/*
 * Decode the next piece. Bytes that make no sense are a gap, which lasts to the next PSB packet.
 * Errors: the listener's, and OP_EUNSUPPORTED for a trace without times.
 */
OP_MUST_CHECK struct op_error *op_pt_packets_feed(struct op_pt_packets *packets,
						  struct op_bytes piece);

/* Say that bytes are missing before the next piece. */
OP_MUST_CHECK struct op_error *op_pt_packets_skip(struct op_pt_packets *packets);

/* Say that there are no more. Half a packet is a gap. */
OP_MUST_CHECK struct op_error *op_pt_packets_finish(struct op_pt_packets *packets);

#endif
