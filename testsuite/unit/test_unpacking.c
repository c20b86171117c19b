/* Files that are long enough for a second thread. */
#include "libop/session/unpacking.h"
#include "testsuite/unit/support.h"

enum {
	BLOCKS = 60,
	ROWS = 5000,
	MANY_TABLES = 12,
};

struct progress {
	uint32_t last_epoch; /* after which the visitor fails */
	uint64_t losses, names;
};

/* Losses are numbered by their time, and each block has a name before them. */
static void make_file(struct op_block_file *file, uint32_t damaged_epoch)
{
	OP_AUTO_CLEAR(op_payload_free) struct op_payload payload = { 0 };
	OP_AUTO_BUFFER struct op_buffer bytes = { 0 };
	ZSTD_CCtx *zstd = ZSTD_createCCtx();
	static struct op_loss losses[ROWS];
	FILE *stored = tmpfile();
	uint64_t time = 0;

	op_block_start_file(&bytes);
	for (uint32_t epoch = 1; epoch <= BLOCKS; epoch++) {
		op_table_write(&payload, OP_TABLE_EVENT, &(struct op_event){ epoch, "name" }, 1);
		for (int table = 0; table < (epoch % 10 ? 1 : MANY_TABLES); table++) {
			for (size_t row = 0; row < ROWS; row++)
				losses[row].time = time++;
			op_table_write(&payload, OP_TABLE_LOSS, losses, ROWS);
		}
		payload.cuts.count = 0;
		payload.bytes.size -= epoch == damaged_epoch;
		assert_ok(op_block_write(zstd, epoch, &payload, &bytes));
	}
	ZSTD_freeCCtx(zstd);
	assert_int_equal(fwrite(bytes.bytes, 1, bytes.size, stored), bytes.size);
	assert_int_equal(fseek(stored, 0, SEEK_SET), 0);
	assert_ok(op_block_file_read_from(fileno(stored), OP_FILE_TIMELINE, file));
	fclose(stored);
}

static struct op_error *check_table(void *context, uint32_t epoch, const struct op_table *table)
{
	const struct op_event *event = table->rows;
	const struct op_loss *losses = table->rows;
	struct progress *progress = context;

	if (epoch > progress->last_epoch)
		return op_error_new(OP_EREFUSED, "enough");
	if (table->type == OP_TABLE_EVENT) {
		assert_int_equal(event->id, ++progress->names);
		assert_string_equal(event->name, "name");
	}
	assert_int_equal(epoch, progress->names);
	for (size_t row = 0; table->type == OP_TABLE_LOSS && row < table->count; row++)
		assert_int_equal(losses[row].time, progress->losses++);
	return NULL;
}

static struct op_error *visit(uint32_t damaged_epoch, uint32_t last_epoch,
			      struct progress *progress)
{
	OP_AUTO_CLEAR(op_pool_free) struct op_pool text = { 0 };
	OP_AUTO_CLEAR(op_block_reader_free) struct op_block_reader reader = { &text };
	OP_AUTO_CLEAR(op_block_file_free) struct op_block_file file = { 0 };

	make_file(&file, damaged_epoch);
	return op_block_file_visit_quickly(&file, last_epoch, &reader, check_table, progress);
}

static uint64_t losses_up_to(uint64_t epoch)
{
	return (epoch + epoch / 10 * (MANY_TABLES - 1)) * ROWS;
}

static void gives_each_table_in_order_up_to_the_last_epoch(void **state)
{
	struct progress progress = { BLOCKS };

	assert_ok(visit(0, BLOCKS - 5, &progress));
	assert_int_equal(progress.losses, losses_up_to(BLOCKS - 5));
}

static void stops_when_the_visitor_fails(void **state)
{
	struct progress progress = { 7 };

	assert_fails(visit(9, BLOCKS, &progress), OP_EREFUSED, "enough");
	assert_int_equal(progress.losses, losses_up_to(7));
}

static void stops_at_a_damaged_table(void **state)
{
	struct progress progress = { BLOCKS };

	assert_fails(visit(33, BLOCKS, &progress), OP_ECORRUPT, "timeline");
	assert_int_equal(progress.names, 33);
	assert_int_equal(progress.losses, losses_up_to(32));
}

RUN_TESTS(cmocka_unit_test(gives_each_table_in_order_up_to_the_last_epoch),
	  cmocka_unit_test(stops_when_the_visitor_fails),
	  cmocka_unit_test(stops_at_a_damaged_table))
