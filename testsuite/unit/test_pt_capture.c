/* Live Processor Trace, on a made-up PMU and a made-up AUX area. */
#include "testsuite/unit/support.h"

#include <intel-pt.h>
#include <sys/socket.h>

#include "daemon/live/markers/pt_area.h"
#include "daemon/live/markers/pt_pmu.h"
#include "daemon/live/markers/pt_relay.h"

enum {
	MARKS = 0x401001,
	BYTES = 0x402000,
	RING = 128,
	START = 5000,
};

struct rig {
	struct perf_event_mmap_page control;
	uint64_t records[32];
	uint8_t ring[RING];
	struct op_pt_area area;
	struct op_pt_mark marks[16];
	size_t count;
	uint64_t written;
};

static struct op_error *keep(void *context, struct op_pt_mark mark)
{
	struct rig *rig = context;

	assert_true(rig->count < OP_COUNT_OF(rig->marks));
	rig->marks[rig->count++] = mark;
	return NULL;
}

static void open_rig(struct rig *rig, uint64_t position)
{
	*rig = (struct rig){ .written = position };
	rig->control.data_offset = offsetof(struct rig, records);
	rig->control.data_size = sizeof(rig->records);
	rig->control.data_head = rig->control.data_tail = sizeof(rig->records) - 16;
	rig->control.aux_size = RING;
	rig->control.aux_head = rig->control.aux_tail = position;
	rig->area = (struct op_pt_area){ &rig->control, rig->ring, { rig, keep }, { 1000, START } };
	assert_ok(op_pt_area_open(&rig->area, &(struct op_pt_rates){ .time_mult = 1 }));
	struct op_pt_place marks = { MARKS, { 256, 4 }, OP_MARK_INDEX };
	struct op_pt_place bytes = { BYTES, { 256, 1 }, OP_MARK_BYTE };
	assert_ok(op_vec_push(&rig->area.places, marks));
	assert_ok(op_vec_push(&rig->area.places, bytes));
}

static void put(struct rig *rig, struct pt_packet packet)
{
	uint8_t bytes[32];
	struct pt_config config = { .size = sizeof(config), .begin = bytes, .end = bytes + 32 };
	struct pt_encoder *encoder = pt_alloc_encoder(&config);
	int size = pt_enc_next(encoder, &packet);

	pt_free_encoder(encoder);
	assert_true(size > 0);
	for (int i = 0; i < size; i++)
		rig->ring[rig->written++ % RING] = bytes[i];
}

static void put_start(struct rig *rig, uint64_t tsc)
{
	put(rig, (struct pt_packet){ ppt_psb });
	put(rig, (struct pt_packet){ ppt_tsc, .payload.tsc = { tsc } });
	put(rig, (struct pt_packet){ ppt_psbend });
}

static void put_jump(struct rig *rig, uint64_t target)
{
	put(rig, (struct pt_packet){ ppt_tip, .payload.ip = { pt_ipc_sext_48, target } });
}

static void publish(struct rig *rig, uint64_t flags)
{
	struct perf_event_mmap_page *control = &rig->control;
	uint64_t words[] = { 0, control->aux_head, rig->written - control->aux_head, flags };

	memcpy(words, &(struct perf_event_header){ PERF_RECORD_AUX, 0, sizeof(words) }, 8);
	for (size_t i = 0; i < OP_COUNT_OF(words); i++, control->data_head += 8)
		rig->records[control->data_head / 8 % OP_COUNT_OF(rig->records)] = words[i];
	control->aux_head = rig->written;
}

/* Two ticks make a nanosecond. */
static bool read_rig(struct rig *rig)
{
	bool was_cut;

	assert_ok(op_pt_area_read(&rig->area, (struct op_pt_instant){ 3000, START + 1000 },
				  &was_cut));
	assert_int_equal(rig->control.aux_tail, rig->written);
	assert_int_equal(rig->control.data_tail, rig->control.data_head);
	return was_cut;
}

static void assert_mark(const struct op_pt_mark *mark, enum op_mark_kind kind, uint64_t value,
			uint64_t time)
{
	assert_int_equal(mark->kind, kind);
	assert_int_equal(mark->value, value);
	assert_int_equal(mark->time, START + time);
}

static void the_rings_end_may_split_any_packet(void **state)
{
	for (uint64_t position = 0; position < RING; position++) {
		struct rig rig;

		open_rig(&rig, position);
		put_start(&rig, 1200);
		for (int i = 0; i < OP_PT_COUNTER_BYTES; i++)
			put_jump(&rig, BYTES + (i ? 0 : 77));
		put_jump(&rig, MARKS + 4 * 6);
		publish(&rig, 0);
		assert_false(read_rig(&rig));
		put(&rig, (struct pt_packet){ ppt_tsc, .payload.tsc = { 2000 } });
		put(&rig, (struct pt_packet){ ppt_ptw, .payload.ptw = { 99, 1 } });
		put_jump(&rig, MARKS + 4 * 7);
		put_jump(&rig, BYTES + 5);
		publish(&rig, 0);
		assert_false(read_rig(&rig));
		assert_ok(op_pt_area_finish(&rig.area, false));

		assert_int_equal(rig.count, 5);
		assert_mark(&rig.marks[0], OP_MARK_COUNTER, 77, 100);
		assert_mark(&rig.marks[1], OP_MARK_INDEX, 6, 100);
		assert_mark(&rig.marks[2], OP_MARK_WRITE, 99, 500);
		assert_mark(&rig.marks[3], OP_MARK_INDEX, 7, 500);
		assert_mark(&rig.marks[4], OP_MARK_BYTE, 5, 500);
		op_pt_area_close(&rig.area);
	}
}

static void every_kind_of_hole_is_a_loss(void **state)
{
	enum {
		TRUNCATED,
		PARTIAL,
		UNRECORDED,
		OVERFLOWED,
		FILLED,
		KINDS
	};

	for (int hole = 0; hole < KINDS; hole++) {
		struct rig rig;

		open_rig(&rig, 100);
		put_start(&rig, 1200);
		put_jump(&rig, MARKS);
		publish(&rig, 0);
		if (hole == OVERFLOWED)
			put(&rig, (struct pt_packet){ ppt_ovf });
		else if (hole != FILLED)
			put_jump(&rig, MARKS + 4);
		while (hole == FILLED && rig.written < 100 + RING - 1)
			put(&rig, (struct pt_packet){ ppt_pad });
		rig.written -= hole == TRUNCATED ? 3 : 0;
		if (hole == UNRECORDED)
			rig.control.aux_head = rig.written;
		else if (hole == PARTIAL)
			publish(&rig, PERF_AUX_FLAG_PARTIAL);
		else
			publish(&rig, hole == TRUNCATED ? PERF_AUX_FLAG_TRUNCATED : 0);
		assert_int_equal(read_rig(&rig), hole != OVERFLOWED);
		put_start(&rig, 2000);
		put_jump(&rig, MARKS + 8);
		publish(&rig, 0);
		assert_false(read_rig(&rig));

		assert_int_equal(rig.count, 3);
		assert_mark(&rig.marks[1], OP_MARK_LOST, 1, 100);
		assert_mark(&rig.marks[2], OP_MARK_INDEX, 2, 500);
		op_pt_area_close(&rig.area);
	}
}

static void the_event_follows_the_pmus_files(void **state)
{
	static const char *const files[][2] = {
		{ "pt/type", "9\n" },
		{ "pt/tsc_art_ratio", "216:2\n" },
		{ "pt/max_nonturbo_ratio", "26\n" },
		{ "pt/caps/ip_filtering", "1\n" },
		{ "pt/caps/mtc", "1\n" },
		{ "pt/caps/mtc_periods", "249\n" },
		{ "pt/caps/psb_cyc", "1\n" },
		{ "pt/format/cyc", "config:1\n" },
		{ "pt/format/mtc", "config:9\n" },
		{ "pt/format/tsc", "config:10\n" },
		{ "pt/format/ptw", "config:12\n" },
		{ "pt/format/mtc_period", "config:14-17\n" },
	};
	struct op_pt_pmu pmu;

	for (size_t i = 0; i < OP_COUNT_OF(files); i++)
		write_text(files[i][0], files[i][1]);
	assert_ok(op_pt_pmu_read("pt", &pmu));
	assert_int_equal(pmu.attr.type, 9);
	assert_int_equal(pmu.attr.config, 0x18602);
	assert_true(pmu.attr.exclude_kernel && pmu.attr.disabled && !pmu.attr.inherit);
	assert_int_equal(pmu.rates.tsc_ticks / pmu.rates.crystal_ticks, 108);

	write_text("pt/caps/ptwrite", "1\n");
	write_text("pt/caps/psb_cyc", "0\n");
	assert_ok(op_pt_pmu_read("pt", &pmu));
	assert_int_equal(pmu.attr.config, 0x19600);

	write_text("pt/format/tsc", "config1:3\n");
	assert_fails(op_pt_pmu_read("pt", &pmu), OP_EUNSUPPORTED, "unknown form");
	write_text("pt/tsc_art_ratio", "0:0\n");
	assert_fails(op_pt_pmu_read("pt", &pmu), OP_EUNSUPPORTED, "no fine times");
	write_text("pt/caps/ip_filtering", "0\n");
	assert_fails(op_pt_pmu_read("pt", &pmu), OP_EUNSUPPORTED, "cannot filter");
}

static void a_filter_misses_the_lower_mappings_of_its_file(void **state)
{
	const struct op_map_record headers = { { 0x400000, 0x401000 }, 0 };
	static const struct op_range cases[][2] = {
		{ { 0x1001, 0x3000 }, { 0x1001, 0x3000 } },
		{ { 0x1000, 0x2000 }, { 0x1001, 0x2000 } }, /* a small program from GNU ld */
		{ { 0, 0x1000 }, { 0, 0 } }, /* from lld, whose segments share a page */
		{ { 0, 0 }, { 0, 0 } },
	};

	for (size_t i = 0; i < OP_COUNT_OF(cases); i++) {
		struct op_range filter = op_pt_filter_past(cases[i][0], &headers);

		assert_memory_equal(&filter, &cases[i][1], sizeof(filter));
	}
}

static void neither_end_of_the_relay_blocks_or_drops(void **state)
{
	enum {
		COUNT = 50000
	};
	struct op_range always = { 0, UINT64_MAX };
	struct op_queue queue = { 0 };
	int ends[2];

	assert_int_equal(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends), 0);
	struct op_pt_relay recorder = { ends[0] }, tracer = { ends[1] };
	assert_ok(op_pt_relay_fetch(&recorder, always, &queue));
	assert_true(op_pt_relay_take_request(&tracer));
	for (uint64_t i = 0; i < COUNT; i++)
		assert_ok(op_pt_relay_add(
			&tracer, (struct op_relayed_mark){ 1, 2, { OP_MARK_WRITE, i, i } }));
	while (!op_pt_relay_send(&tracer))
		assert_ok(op_pt_relay_fetch(&recorder, always, &queue));
	op_pt_relay_close(&tracer);
	assert_ok(op_pt_relay_fetch(&recorder, always, &queue));

	assert_int_equal(queue.items.count, COUNT);
	for (size_t i = 0; i < COUNT; i++)
		assert_int_equal(queue.items.at[i].record->mark.value, i);
	op_pt_relay_close(&recorder);
	op_queue_free(&queue);
}

RUN_TESTS(cmocka_unit_test(the_rings_end_may_split_any_packet),
	  cmocka_unit_test(every_kind_of_hole_is_a_loss),
	  test_in_scratch(the_event_follows_the_pmus_files),
	  cmocka_unit_test(a_filter_misses_the_lower_mappings_of_its_file),
	  cmocka_unit_test(neither_end_of_the_relay_blocks_or_drops))
