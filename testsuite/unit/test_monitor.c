/* The monitor and the follower, keeping up with a writer. An epoch is a second. */
#include <sys/stat.h>

#include "libop/base/clock.h"
#include "libop/session/writer.h"
#include "libpp/monitor.h"
#include "testsuite/unit/support.h"

#define SESSION "store/current"
enum {
	FUNCTION_SIZE = 0x100,
	WEIGHT = 1000
};

struct stage {
	struct op_store *store;
	struct op_writer *writer;
	struct op_monitor *monitor;
	uint32_t image;
	uint64_t now;
};

/* Functions are letters. */
static struct op_frame frame_in(const struct stage *stage, char function)
{
	return (struct op_frame){ stage->image, { (uint64_t)function * FUNCTION_SIZE } };
}

static void name_functions(const struct stage *stage, const char *functions)
{
	for (; *functions; functions++) {
		uint64_t start = frame_in(stage, *functions).offset.value;
		struct op_symbol symbol = { { start, start + FUNCTION_SIZE },
					    0,
					    (char[2]){ *functions } };

		assert_ok(op_writer_add_symbol(stage->writer, stage->image, symbol));
	}
}

static void add_sample(const struct stage *stage, const char *calls)
{
	struct op_sample sample = { stage->now + 1, .stack = OP_END_WHOLE, .weight = WEIGHT };
	uint32_t frame;

	for (; *calls; calls++) {
		assert_ok(op_writer_frame(stage->writer, frame_in(stage, *calls), &frame));
		assert_ok(op_writer_stack(stage->writer, sample.stack, frame, &sample.stack));
	}
	assert_ok(op_writer_add_sample(stage->writer, &sample, frame_in(stage, calls[-1])));
}

static void end_epoch(struct stage *stage)
{
	stage->now += OP_SECOND;
	assert_ok(op_writer_flush(stage->writer,
				  (struct op_range){ stage->now - OP_SECOND, stage->now }));
}

static bool step(const struct stage *stage)
{
	bool has_news;

	assert_ok(op_monitor_step(stage->monitor, &has_news));
	return has_news;
}

static void stage_free(struct stage *stage)
{
	op_monitor_close(stage->monitor);
	op_writer_close(stage->writer);
	op_store_close(stage->store);
}

static struct stage set_stage(void)
{
	struct stage stage = { .now = OP_SECOND };

	assert_ok(op_store_open("store", &stage.store));
	assert_ok(op_writer_open(stage.store, false, &stage.writer));
	assert_ok(op_writer_put_run(stage.writer, &(struct op_run){ OP_NONE, .start = stage.now }));
	assert_ok(op_writer_put_event(stage.writer, &(struct op_event){ OP_NONE, "ticks", "ns" }));
	assert_ok(op_writer_put_process(stage.writer,
					&(struct op_process){ OP_NONE, 0, 1, OP_NONE }));
	assert_ok(op_writer_put_thread(stage.writer, &(struct op_thread){ OP_NONE }));
	assert_ok(op_writer_put_image(stage.writer, &(struct op_image_header){ .path = "/app" },
				      NULL, (struct op_bytes){ 0 }, &stage.image));
	end_epoch(&stage);
	assert_ok(op_monitor_open(SESSION, NULL, NULL, 2 * OP_SECOND, &stage.monitor));
	return stage;
}

/* Each row as NAME:SELF/TOTAL, in samples. */
static void expect_rows(const struct stage *stage, const op_monitor_row_vec *rows,
			const char *expected)
{
	char text[256] = "", *end = text;

	op_vec_each(row, rows)
		end += sprintf(end, "%s:%u/%u ",
			       op_monitor_function(stage->monitor, row->function).symbol,
			       (unsigned)row->self.samples, (unsigned)row->total.samples);
	assert_string_equal(text, expected);
}

/* Returns the hottest function. */
static uint32_t expect_ranks(const struct stage *stage, enum op_span span, const char *expected)
{
	OP_AUTO_VEC op_monitor_row_vec rows = { 0 };
	struct op_monitor_sums sums;

	assert_ok(op_monitor_rank(stage->monitor, span, false, &rows, &sums));
	expect_rows(stage, &rows, expected);
	return rows.count ? rows.at[0].function : OP_NONE;
}

static void old_samples_leave_the_recent_span_and_stay_in_the_whole(void **state)
{
	OP_AUTO_CLEAR(stage_free) struct stage stage = set_stage();
	OP_AUTO_CLEAR(op_hot_functions_free) struct op_hot_functions hot = { 0 };
	OP_AUTO_VEC op_monitor_row_vec rows = { 0 };

	name_functions(&stage, "mabc");
	for (int epoch = 0; epoch < 20; epoch++) {
		add_sample(&stage, epoch < 8 ? "mababa" : epoch < 17 ? "ma" : "mc");
		end_epoch(&stage);
		assert_true(step(&stage));
	}
	assert_false(step(&stage));
	expect_ranks(&stage, OP_SPAN_RECENT, "c:2/2 m:0/2 ");
	uint32_t a = expect_ranks(&stage, OP_SPAN_WHOLE, "a:17/17 c:3/3 m:0/20 b:0/8 ");

	assert_ok(op_monitor_neighbours(stage.monitor, OP_SPAN_WHOLE, a, OP_CALLERS, &rows));
	expect_rows(&stage, &rows, "m:0/17 b:0/8 ");
	assert_ok(op_monitor_neighbours(stage.monitor, OP_SPAN_WHOLE, a, OP_CALLEES, &rows));
	expect_rows(&stage, &rows, "b:0/8 ");
	assert_ok(op_monitor_neighbours(stage.monitor, OP_SPAN_RECENT, a, OP_CALLERS, &rows));
	expect_rows(&stage, &rows, "");

	assert_ok(op_hot_functions_init(
		&hot, op_follower_session(op_monitor_follower(stage.monitor)), 1));
	assert_ok(op_monitor_add_spots(stage.monitor, OP_SPAN_WHOLE, a, &hot));
	assert_int_equal(hot.totals->weight, 17 * WEIGHT);
}

static void names_and_bindings_that_come_late_are_used(void **state)
{
	OP_AUTO_CLEAR(stage_free) struct stage stage = set_stage();

	add_sample(&stage, "x");
	end_epoch(&stage);
	step(&stage);
	expect_ranks(&stage, OP_SPAN_WHOLE, "[unknown]:1/1 ");
	name_functions(&stage, "xab");
	for (const char *target = "xab"; *target; target++) {
		char expected[] = "?:1/1 ";

		if (*target != 'x')
			assert_ok(op_writer_bind(stage.writer, frame_in(&stage, 'x'),
						 frame_in(&stage, *target)));
		end_epoch(&stage);
		step(&stage);
		*expected = *target;
		expect_ranks(&stage, OP_SPAN_WHOLE, expected);
	}
}

static void compaction_between_steps_loses_and_repeats_nothing(void **state)
{
	OP_AUTO_CLEAR(stage_free) struct stage stage = set_stage();
	off_t size = 0;
	int compactions = 0;

	for (int epoch = 0; epoch < 150; epoch++) {
		struct stat status;

		name_functions(&stage, epoch == 0 ? "a" : epoch == 100 ? "b" : "");
		add_sample(&stage, epoch < 100 ? "a" : "b");
		end_epoch(&stage);
		if (epoch < 50 || epoch >= 140)
			step(&stage);
		assert_int_equal(stat(SESSION "/images/0", &status), 0);
		compactions += OP_EXCHANGE(size, status.st_size) > status.st_size;
	}
	assert_true(compactions > 2);
	expect_ranks(&stage, OP_SPAN_WHOLE, "a:100/100 b:50/50 ");
}

static void what_was_taken_is_not_read_again(void **state)
{
	OP_AUTO_CLEAR(stage_free) struct stage stage = set_stage();
	static const char *const files[] = { SESSION "/manifest", SESSION "/timeline",
					     SESSION "/images/0" };

	name_functions(&stage, "a");
	for (int epoch = 0; epoch < 4; epoch++) {
		add_sample(&stage, "a");
		end_epoch(&stage);
		for (size_t i = 0; epoch == 3 && i < OP_COUNT_OF(files); i++) {
			FILE *file = fopen(files[i], "r+");

			fputs("spoilt from the start", file);
			fclose(file);
		}
		step(&stage);
	}
	expect_ranks(&stage, OP_SPAN_WHOLE, "a:4/4 ");
}

RUN_TESTS(test_in_scratch(old_samples_leave_the_recent_span_and_stay_in_the_whole),
	  test_in_scratch(names_and_bindings_that_come_late_are_used),
	  test_in_scratch(compaction_between_steps_loses_and_repeats_nothing),
	  test_in_scratch(what_was_taken_is_not_read_again))
