#include "daemon/live/markers/pt_area.h"

#include <sys/param.h>

struct aux_record {
	struct perf_event_header header;
	uint64_t offset, size, flags;
};

/* Between two near instants, so the clock's slewing does not add up. */
static uint64_t time_of(const struct op_pt_area *area, uint64_t tsc)
{
	struct op_pt_instant since = area->since, until = area->until;

	if (tsc <= since.tsc)
		return since.time;
	if (tsc >= until.tsc)
		return until.time;
	return since.time +
	       (uint64_t)((double)(tsc - since.tsc) * (double)(until.time - since.time) /
			  (double)(until.tsc - since.tsc));
}

static struct op_error *take_event(void *context, const struct op_pt_event *event)
{
	struct op_pt_area *area = context;
	struct op_pt_mark mark;

	if (!op_pt_event_meaning(event, &area->places, &mark))
		return NULL;
	area->latest = MAX(area->latest, time_of(area, mark.time));
	mark.time = area->latest;
	return op_pt_sequence_add(&area->sequence, mark, &area->sink);
}

struct op_error *op_pt_area_open(struct op_pt_area *area, const struct op_pt_rates *rates)
{
	struct op_pt_rates near = *rates;

	near.near_tsc = area->since.tsc;
	area->latest = area->since.time;
	return op_pt_packets_open(&near, take_event, area, &area->packets);
}

void op_pt_area_close(struct op_pt_area *area)
{
	op_pt_packets_close(OP_TAKE(area->packets));
	op_vec_free(&area->places);
}

static struct op_error *feed_until(struct op_pt_area *area, uint64_t *tail, uint64_t end)
{
	uint64_t size = area->control->aux_size;

	if (end > *tail + size)
		return op_error_new(OP_ECORRUPT, "the trace has overrun its buffer");
	while (*tail < end) {
		uint64_t start = *tail % size, length = MIN(end - *tail, size - start);

		OP_TRY(op_pt_packets_feed(area->packets,
					  (struct op_bytes){ area->bytes + start, length }));
		*tail += length;
	}
	return NULL;
}

/* Of a record of another type, only the header means anything. */
static struct aux_record record_at(const struct perf_event_mmap_page *control, uint64_t position)
{
	const uint8_t *ring = (const uint8_t *)control + control->data_offset;
	struct aux_record record;

	for (size_t at = 0; at < sizeof(record); at += sizeof(uint64_t))
		memcpy((uint8_t *)&record + at, ring + (position + at) % control->data_size,
		       sizeof(uint64_t));
	return record;
}

static struct op_error *take_record(struct op_pt_area *area, const struct aux_record *record,
				    uint64_t *tail, bool *was_cut)
{
	uint64_t end = record->offset + record->size;

	if (record->header.type != PERF_RECORD_AUX)
		return NULL;
	/* The holes in a partial piece may be anywhere. */
	if (record->flags & PERF_AUX_FLAG_PARTIAL)
		*tail = MAX(*tail, end);
	OP_TRY(feed_until(area, tail, end));
	if (!(record->flags & (PERF_AUX_FLAG_PARTIAL | PERF_AUX_FLAG_TRUNCATED)))
		return NULL;
	*was_cut = true;
	return op_pt_packets_skip(area->packets);
}

struct op_error *op_pt_area_read(struct op_pt_area *area, struct op_pt_instant until, bool *was_cut)
{
	struct perf_event_mmap_page *control = area->control;
	/* In this order, since the kernel writes a piece's record before it moves aux_head. */
	uint64_t head = __atomic_load_n(&control->aux_head, __ATOMIC_ACQUIRE);
	uint64_t records_end = __atomic_load_n(&control->data_head, __ATOMIC_ACQUIRE);
	uint64_t tail = control->aux_tail, position = control->data_tail;
	bool lacks_records =
		records_end - position + 2 * sizeof(struct aux_record) >= control->data_size;
	/* If a piece finds no room to start in, the kernel disables the event and tells nobody. */
	bool is_full = head - tail >= control->aux_size - 1;

	area->until = until;
	*was_cut = false;
	while (position < records_end) {
		struct aux_record record = record_at(control, position);

		if (!record.header.size)
			return op_error_new(OP_ECORRUPT, "a record of the trace is empty");
		OP_TRY(take_record(area, &record, &tail, was_cut));
		position += record.header.size;
	}
	/* Bytes without a record may have holes that nothing tells of. */
	if (lacks_records || is_full || tail < head) {
		tail = MAX(tail, head);
		*was_cut = true;
		OP_TRY(op_pt_packets_skip(area->packets));
	}
	__atomic_store_n(&control->data_tail, position, __ATOMIC_SEQ_CST);
	__atomic_store_n(&control->aux_tail, tail, __ATOMIC_SEQ_CST);
	return NULL;
}

struct op_error *op_pt_area_finish(struct op_pt_area *area, bool is_early)
{
	if (!is_early)
		return op_pt_sequence_finish(&area->sequence, area->latest, &area->sink);
	return op_pt_sequence_add(
		&area->sequence, (struct op_pt_mark){ OP_MARK_LOST, area->latest, 1 }, &area->sink);
}
