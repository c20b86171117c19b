/*
 * Decoded marks, on their way from the tracer to the recorder. The recorder asks for them at each
 * drain, so they are queued with the samples of their time. The tracer never waits for it.
 */
#ifndef OP_MARKERS_PT_RELAY_H
#define OP_MARKERS_PT_RELAY_H

#include "daemon/pipeline/queue.h"
#include "pt/decode/sequence.h"

struct op_relayed_mark {
	uint32_t pid, tid;
	struct op_pt_mark mark;
};

/* Either end of a SOCK_SEQPACKET pair. Zero all but the socket. */
struct op_pt_relay {
	int socket;
	uint64_t asked, answered; /* the numbers of requests */
	OP_VEC(struct op_relayed_mark) unsent;
	size_t sent; /* of those */
};

void op_pt_relay_close(struct op_pt_relay *relay);

/* The recorder's: ask, and queue the marks from within `times`. It waits a few ms at most. */
OP_MUST_CHECK struct op_error *op_pt_relay_fetch(struct op_pt_relay *relay, struct op_range times,
						 struct op_queue *queue);

/* The tracer's. Whether a request has come. */
bool op_pt_relay_take_request(struct op_pt_relay *relay);
/* Errors: OP_ENOMEM, also if too many are unsent. A loss is taken even then. */
OP_MUST_CHECK struct op_error *op_pt_relay_add(struct op_pt_relay *relay,
					       struct op_relayed_mark mark);
/* Send what fits. False if some is left, for when the socket has room. */
bool op_pt_relay_send(struct op_pt_relay *relay);

#endif
