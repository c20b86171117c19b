#include "pt/decode/packets.h"

#include "config.h"

#ifdef HAVE_LIBIPT
#include <intel-pt.h>
#include <sys/param.h>

#include "libop/base/cursor.h"

enum {
	WINDOW_BYTES = 16384,
	PSB_BYTES = 16,
	FLUSH_HOPS = 3,
	FLUSH_STRIDE = 17,
};

struct op_pt_packets {
	op_pt_listener *listener;
	void *context;
	struct op_pt_clock clock;
	bool synchronized, in_gap;
	uint64_t last_ip; /* which packets abbreviate against */
	uint64_t last_target;
	unsigned hops; /* of a flush, so far */
	size_t size;
	uint8_t window[WINDOW_BYTES];
};

OP_DEFINE_AUTO(struct pt_packet_decoder *, pt_pkt_free_decoder);

struct op_error *op_pt_packets_open(const struct op_pt_rates *rates, op_pt_listener *listener,
				    void *context, struct op_pt_packets **packets)
{
	OP_TRY_ALLOC(*packets = calloc(1, sizeof(**packets)));
	(*packets)->listener = listener;
	(*packets)->context = context;
	(*packets)->clock.rates = *rates;
	return NULL;
}

static struct op_error *tell(struct op_pt_packets *packets, enum op_pt_event_kind kind,
			     uint64_t value)
{
	if (!packets->clock.is_set)
		return op_error_remedy(op_error_new(OP_EUNSUPPORTED, "the trace holds no times"),
				       "record it with TSC packets: intel_pt/tsc=1/u");
	struct op_pt_event event = { kind, op_pt_clock_read(&packets->clock), value };
	return packets->listener(packets->context, &event);
}

static struct op_error *begin_gap(struct op_pt_packets *packets)
{
	packets->hops = 0;
	/* Before the first time, nothing has been told that a gap could spoil. */
	if (!packets->clock.is_set || OP_EXCHANGE(packets->in_gap, true))
		return NULL;
	return tell(packets, OP_PT_GAP, 0);
}

static struct op_error *end_gap(struct op_pt_packets *packets)
{
	return OP_EXCHANGE(packets->in_gap, false) ? tell(packets, OP_PT_RESUME, 0) : NULL;
}

static uint64_t expand_ip(uint64_t last, const struct pt_packet_ip *packet)
{
	switch (packet->ipc) {
	case pt_ipc_update_16:
		return last >> 16 << 16 | packet->ip;
	case pt_ipc_update_32:
		return last >> 32 << 32 | packet->ip;
	case pt_ipc_update_48:
		return last >> 48 << 48 | packet->ip;
	case pt_ipc_sext_48:
		return (uint64_t)op_sign_extend(packet->ip, 48);
	case pt_ipc_full:
		return packet->ip;
	default:
		return last;
	}
}

static struct op_error *take_branch(struct op_pt_packets *packets, uint64_t target)
{
	if (packets->hops && target == packets->last_target + FLUSH_STRIDE)
		packets->hops++;
	else
		packets->hops = target % 16 == 1;
	packets->last_target = target;
	OP_TRY(tell(packets, OP_PT_BRANCH, target));
	return packets->hops == FLUSH_HOPS ? tell(packets, OP_PT_FLUSH, 0) : NULL;
}

static struct op_error *take_ip(struct op_pt_packets *packets, const struct pt_packet *packet)
{
	if (packet->payload.ip.ipc == pt_ipc_suppressed)
		return NULL;
	packets->last_ip = expand_ip(packets->last_ip, &packet->payload.ip);
	OP_TRY(end_gap(packets));
	/* The other kinds repeat a slot's address when an interrupt strikes there. */
	return packet->type == ppt_tip ? take_branch(packets, packets->last_ip) : NULL;
}

static struct op_error *take_packet(struct op_pt_packets *packets, const struct pt_packet *packet)
{
	switch (packet->type) {
	case ppt_tip:
	case ppt_tip_pge:
	case ppt_tip_pgd:
	case ppt_fup:
		return take_ip(packets, packet);
	case ppt_ptw:
		OP_TRY(end_gap(packets));
		return tell(packets, OP_PT_WRITE, packet->payload.ptw.payload);
	case ppt_ovf:
		return begin_gap(packets);
	case ppt_psb:
		packets->last_ip = 0;
		break;
	case ppt_tsc:
		op_pt_clock_tsc(&packets->clock, packet->payload.tsc.tsc);
		break;
	case ppt_tma:
		op_pt_clock_tma(&packets->clock, packet->payload.tma.ctc, packet->payload.tma.fc);
		break;
	case ppt_mtc:
		op_pt_clock_mtc(&packets->clock, packet->payload.mtc.ctc);
		break;
	case ppt_cbr:
		op_pt_clock_cbr(&packets->clock, packet->payload.cbr.ratio);
		break;
	case ppt_cyc:
		op_pt_clock_cyc(&packets->clock, packet->payload.cyc.value);
		break;
	default:
		break;
	}
	return NULL;
}

/* Move `*used` to the next PSB. Without one, keep only what may be the start of one. */
static bool synchronize(struct op_pt_packets *packets, size_t *used)
{
	static const uint8_t psb[PSB_BYTES] = { 2, 0x82, 2, 0x82, 2, 0x82, 2, 0x82,
						2, 0x82, 2, 0x82, 2, 0x82, 2, 0x82 };
	size_t left = packets->size - *used;
	const uint8_t *found = memmem(packets->window + *used, left, psb, sizeof(psb));

	*used = found ? (size_t)(found - packets->window)
		      : packets->size - MIN(left, sizeof(psb) - 1);
	return packets->synchronized = found;
}

/* Decode the whole packets in the window, and leave the rest at its start. */
static struct op_error *drain_window(struct op_pt_packets *packets)
{
	struct pt_config config = { .size = sizeof(config),
				    .begin = packets->window,
				    .end = packets->window + packets->size };
	OP_AUTO(pt_pkt_free_decoder)
	struct pt_packet_decoder *decoder = pt_pkt_alloc_decoder(&config);
	size_t used = 0;

	OP_TRY_ALLOC(decoder);
	while (used < packets->size && (packets->synchronized || synchronize(packets, &used))) {
		struct pt_packet packet;
		int size = pt_pkt_sync_set(decoder, used);

		if (size >= 0)
			size = pt_pkt_next(decoder, &packet, sizeof(packet));
		/* No packet is longer than a PSB, so a longer rest is not half of one. */
		if (size == -pte_eos && packets->size - used < PSB_BYTES)
			break;
		packets->synchronized = size > 0;
		used += size > 0 ? (size_t)size : 1;
		OP_TRY(size > 0 ? take_packet(packets, &packet) : begin_gap(packets));
	}
	packets->size -= used;
	memmove(packets->window, packets->window + used, packets->size);
	return NULL;
}

struct op_error *op_pt_packets_feed(struct op_pt_packets *packets, struct op_bytes piece)
{
	for (size_t done = 0; done < piece.size;) {
		size_t size = MIN(piece.size - done, WINDOW_BYTES - packets->size);

		memcpy(packets->window + packets->size, (const uint8_t *)piece.at + done, size);
		packets->size += size;
		done += size;
		OP_TRY(drain_window(packets));
	}
	return NULL;
}

struct op_error *op_pt_packets_skip(struct op_pt_packets *packets)
{
	packets->size = 0;
	packets->synchronized = false;
	return begin_gap(packets);
}

struct op_error *op_pt_packets_finish(struct op_pt_packets *packets)
{
	return packets->size ? op_pt_packets_skip(packets) : NULL;
}

#else

#include "libop/base/optional.h"

static struct op_error *lack_libipt(void)
{
	return op_error_built_without("decode Intel Processor Trace", "libipt", "libipt-dev");
}

#pragma GCC diagnostic ignored "-Wunused-parameter"

struct op_error *op_pt_packets_open(const struct op_pt_rates *rates, op_pt_listener *listener,
				    void *context, struct op_pt_packets **packets)
{
	return lack_libipt();
}

struct op_error *op_pt_packets_feed(struct op_pt_packets *packets, struct op_bytes piece)
{
	return lack_libipt();
}

struct op_error *op_pt_packets_skip(struct op_pt_packets *packets)
{
	return lack_libipt();
}

struct op_error *op_pt_packets_finish(struct op_pt_packets *packets)
{
	return lack_libipt();
}

#endif

void op_pt_packets_close(struct op_pt_packets *packets)
{
	free(packets);
}
