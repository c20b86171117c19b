/* The writer and the reader together, with the files between them cut, damaged and extended. */
#include <fcntl.h>
#include <sys/stat.h>

#include "libop/base/file.h"
#include "libop/session/block.h"
#include "libop/session/reader.h"
#include "libop/session/writer.h"
#include "testsuite/unit/support.h"

#define SESSION "store/current"
enum {
	PER_EPOCH = 20,
	EMBEDDED_AT = 0x4a80
};

static const char *const files[] = { SESSION "/manifest", SESSION "/tasks", SESSION "/stacks",
				     SESSION "/timeline", SESSION "/images/0" };

static void add_samples(struct op_writer *writer, struct op_sample sample, uint32_t image)
{
	for (uint64_t i = 0; i < PER_EPOCH; i++, sample.time++) {
		struct op_frame leaf = { image, { 0x100 + i % 4 } };
		uint32_t frame;

		assert_ok(op_writer_frame(writer, leaf, &frame));
		assert_ok(op_writer_stack(writer, OP_END_WHOLE, frame, &sample.stack));
		assert_ok(op_writer_add_sample(writer, &sample, leaf));
	}
}

static void write_session(bool append, unsigned epochs)
{
	struct op_image_header header = {
		OP_IMAGE_FILE, "/opt/host", "spu", EMBEDDED_AT, 512, { { "ab12" }, 9000, 7 }, 23
	};
	struct op_run run = { .id = OP_NONE, .command = "app 'a b'", .start = 1000 };
	struct op_event event = { OP_NONE, "cpu-clock", OP_UNIT_NANOSECONDS };
	struct op_writer *writer;
	struct op_store *store;
	uint32_t image;

	assert_ok(op_store_open("store", &store));
	assert_ok(op_writer_open(store, append, &writer));
	assert_ok(op_writer_put_run(writer, &run));
	assert_ok(op_writer_put_event(writer, &event));
	struct op_process process = { OP_NONE, run.id, 4000000, OP_NONE, "app", "/opt/host", 5, 0 };
	assert_ok(op_writer_put_process(writer, &process));
	struct op_thread thread = { OP_NONE, process.id, 4000001, "worker" };
	assert_ok(op_writer_put_thread(writer, &thread));
	assert_ok(
		op_writer_put_image(writer, &header, NULL, (struct op_bytes){ "code", 4 }, &image));
	assert_ok(op_writer_add_symbol(writer, image,
				       (struct op_symbol){ { 0x100, 0x110 }, 0, "f" }));

	for (uint64_t epoch = 1; epoch <= epochs; epoch++) {
		add_samples(writer,
			    (struct op_sample){ 1000 * epoch, thread.id, 255, event.id, 0,
						UINT64_C(1) << 40 },
			    image);
		assert_ok(op_writer_put_thread(writer, &thread));
		assert_ok(op_writer_flush(writer,
					  (struct op_range){ 1000 * epoch, 1000 * epoch + 1000 }));
	}
	op_writer_close(writer);
	op_store_close(store);
}

static struct op_error *count_sample(void *count, const struct op_sample *sample)
{
	assert_int_equal(sample->weight, UINT64_C(1) << 40);
	++*(uint64_t *)count;
	return NULL;
}

/* How many epochs open, once it is checked that the counts and the timeline both hold just those.
 */
static uint32_t whole_epochs(void)
{
	OP_AUTO(op_session_close) struct op_session *session = NULL;
	uint64_t counted = 0, timed = 0;
	struct op_error *error = op_session_open(SESSION, OP_READ_REGIONS, &session);

	if (error) {
		assert_fails(error, error->code == OP_EUNSUPPORTED ? OP_EUNSUPPORTED : OP_ECORRUPT,
			     SESSION);
		return 0;
	}
	op_vec_each(count, &session->images.at[0].counts)
		counted += count->samples;
	assert_ok(op_session_each_sample(session, count_sample, &timed));
	assert_int_equal(counted, (uint64_t)session->epoch * PER_EPOCH);
	assert_int_equal(timed, counted);
	return session->epoch;
}

static void read_bytes(const char *path, struct op_buffer *bytes)
{
	OP_AUTO_CLOSE int fd = open(path, O_RDONLY);

	assert_ok(op_file_read_rest(fd, path, bytes));
}

static void adds_up_counts_within_each_run(void **state)
{
	static const enum op_session_detail totals[] = { OP_READ_PROGRAM_TOTALS, OP_READ_CPU_TOTALS,
							 OP_READ_THREAD_TOTALS };

	write_session(false, 2);
	write_session(true, 3);
	for (size_t i = 0; i < OP_COUNT_OF(totals); i++) {
		OP_AUTO(op_session_close) struct op_session *session = NULL;

		assert_ok(op_session_open(SESSION, totals[i], &session));
		assert_int_equal(session->images.at[0].counts.count, 2 * 4);
		op_vec_each(count, &session->images.at[0].counts) {
			uint64_t samples = (count->thread ? 3U : 2U) * PER_EPOCH / 4;

			assert_int_equal(count->samples, samples);
			assert_int_equal(count->weight, samples << 40);
		}
	}
}

static void gives_back_what_was_written(void **state)
{
	OP_AUTO(op_session_close) struct op_session *session = NULL;

	write_session(false, 2);
	assert_int_equal(whole_epochs(), 2);
	assert_ok(op_session_open(SESSION, OP_READ_COUNTS, &session));

	const struct op_sample_file *image = &session->images.at[0];
	assert_int_equal(image->header.embedded_offset, EMBEDDED_AT);
	assert_string_equal(image->header.member, "spu");
	assert_string_equal(image->header.identity.build_id.hex, "ab12");
	assert_memory_equal(image->contents.at, "code", 4);
	assert_int_equal(image->symbols.at[0].offsets.end, 0x110);
	assert_int_equal(image->counts.at[0].cpu, 255);
	assert_int_equal(image->counts.at[0].weight, UINT64_C(5) << 40);
	assert_string_equal(session->runs.at[0].command, "app 'a b'");
	assert_int_equal(session->runs.at[0].wall_ns, 2000);
	assert_int_equal(session->processes.at[0].parent, OP_NONE);
	assert_int_equal(session->threads.at[0].tid, 4000001);
}

static void needs_no_stacks_or_timeline_for_counts(void **state)
{
	OP_AUTO(op_session_close) struct op_session *session = NULL;

	write_session(false, 3);
	assert_int_equal(unlink(SESSION "/stacks") | unlink(SESSION "/timeline"), 0);
	assert_ok(op_session_open(SESSION, OP_READ_COUNTS, &session));
	assert_int_equal(session->epoch, 3);
}

static void loses_only_the_end_of_a_cut_file(void **state)
{
	write_session(false, 3);
	for (size_t i = 0; i < OP_COUNT_OF(files); i++) {
		OP_AUTO_BUFFER struct op_buffer bytes = { 0 };
		uint32_t before = 0;

		read_bytes(files[i], &bytes);
		for (size_t size = 0; size <= bytes.size; size++) {
			write_file(files[i], bytes.bytes, size);
			uint32_t epochs = whole_epochs();

			assert_in_range(epochs, before, size == bytes.size ? 3 : 2);
			/* No stack is new after the first epoch, so that file has one block. */
			if (size == bytes.size - 1 && !strstr(files[i], "stacks"))
				assert_int_equal(epochs, 2);
			before = epochs;
		}
		assert_int_equal(before, 3);
	}
}

static void notices_any_changed_byte(void **state)
{
	write_session(false, 3);
	for (size_t i = 0; i < OP_COUNT_OF(files); i++) {
		OP_AUTO_BUFFER struct op_buffer bytes = { 0 };

		read_bytes(files[i], &bytes);
		for (size_t at = 0; at < bytes.size; at++) {
			bytes.bytes[at] ^= 0x10;
			write_file(files[i], bytes.bytes, bytes.size);
			assert_in_range(whole_epochs(), 0, 2);
			bytes.bytes[at] ^= 0x10;
		}
		write_file(files[i], bytes.bytes, bytes.size);
	}
}

static void appends_after_an_epoch_that_was_never_finished(void **state)
{
	OP_AUTO(op_session_close) struct op_session *session = NULL;
	struct stat status;

	write_session(false, 3);
	assert_int_equal(stat(files[0], &status) || truncate(files[0], status.st_size - 1), 0);
	write_session(true, 2);
	assert_int_equal(whole_epochs(), 4);

	assert_ok(op_session_open(SESSION, OP_READ_TIMELINE, &session));
	assert_int_equal(session->runs.count, 2);
	assert_int_equal(session->images.count, 1);
	assert_int_equal(session->events.count, 1);
	assert_int_equal(session->stacks.count, OP_FIRST_STACK + 4);
	assert_int_equal(session->processes.at[1].run, 1);
}

static void compacts_counts_in_a_long_run(void **state)
{
	OP_AUTO(op_session_close) struct op_session *session = NULL;

	write_session(false, 1000);
	assert_int_equal(whole_epochs(), 1000);
	assert_ok(op_session_open(SESSION, OP_READ_COUNTS, &session));
	assert_in_range(session->images.at[0].counts.count, 4, 4 * 40);
	assert_int_equal(session->images.at[0].header.embedded_offset, EMBEDDED_AT);
	assert_string_equal(session->images.at[0].symbols.at[0].name, "f");
}

static void refuses_a_newer_version_by_name(void **state)
{
	struct op_session *session;

	write_session(false, 1);
	write_file(files[0], "opsis\n\x63\0", 8);
	assert_fails(op_session_open(SESSION, OP_READ_COUNTS, &session), OP_EUNSUPPORTED,
		     "version 99");
}

/* Replace the manifest by `kept` and a block of epoch 2 with that payload. */
static void add_to_manifest(const struct op_buffer *kept, const void *bytes, size_t size)
{
	OP_AUTO_CLEAR(op_payload_free) struct op_payload payload = { 0 };
	OP_AUTO_BUFFER struct op_buffer file = { 0 };
	ZSTD_CCtx *zstd = ZSTD_createCCtx();

	op_buffer_bytes(&file, kept->bytes, kept->size);
	op_buffer_bytes(&payload.bytes, bytes, size);
	assert_ok(op_block_write(zstd, 2, &payload, &file));
	ZSTD_freeCCtx(zstd);
	write_file(files[0], file.bytes, file.size);
}

static void skips_tables_and_columns_that_it_does_not_know(void **state)
{
	static const char payload[] = "\x63\1\1"
				      "\3abc" /* table 99 */
				      "\3\1\4"
				      "\1\1"
				      "\2x\0"
				      "\2y\0"
				      "\1z" /* an event, with a column more */
				      "\3\1\2"
				      "\1\2"
				      "\2w\0"; /* and one with a column less */
	OP_AUTO(op_session_close) struct op_session *session = NULL;
	OP_AUTO_BUFFER struct op_buffer manifest = { 0 };

	write_session(false, 1);
	read_bytes(files[0], &manifest);
	add_to_manifest(&manifest, payload, sizeof(payload) - 1);
	assert_ok(op_session_open(SESSION, OP_READ_COUNTS, &session));
	assert_string_equal(session->events.at[1].unit, "y");
	assert_string_equal(session->events.at[2].name, "w");
	assert_string_equal(session->events.at[2].unit, "");
}

static void survives_nonsense_with_a_valid_checksum(void **state)
{
	OP_AUTO_BUFFER struct op_buffer manifest = { 0 };
	unsigned refused = 0;

	write_session(false, 1);
	read_bytes(files[0], &manifest);
	for (int round = 0; round < 1000; round++) {
		OP_AUTO(op_session_close) struct op_session *session = NULL;
		uint8_t payload[64] = { (uint8_t)random_below(OP_TABLE_TYPES), 1,
					(uint8_t)(1 + random_below(8)) };

		for (size_t column = 0; column < payload[2]; column++) {
			payload[3 + 2 * column] = 1;
			payload[4 + 2 * column] =
				(uint8_t)(random_below(3) ? random_below(3) : random_below(256));
		}
		add_to_manifest(&manifest, payload, 3U + 2U * payload[2]);
		struct op_error *error = op_session_open(SESSION, OP_READ_REGIONS, &session);
		if (error) {
			assert_fails(error, OP_ECORRUPT, SESSION);
			refused++;
		}
	}
	assert_in_range(refused, 100, 900);
}

/* Paths that often extend the newest stack, and often branch off an old one. */
static void stores_each_stack_once(void **state)
{
	enum {
		FRAMES = 4,
		STEPS = 3000
	};
	static uint32_t children[OP_FIRST_STACK + 2 * STEPS][FRAMES];
	uint32_t next = OP_FIRST_STACK, at = OP_END_WHOLE;

	for (int run = 0; run < 2; run++) {
		struct op_writer *writer;
		struct op_store *store;
		uint32_t image, frame, id;

		assert_ok(op_store_open("store", &store));
		assert_ok(op_writer_open(store, run, &writer));
		assert_ok(op_writer_put_run(writer, &(struct op_run){ .id = OP_NONE }));
		assert_ok(op_writer_put_image(writer, &(struct op_image_header){ .path = "/app" },
					      NULL, (struct op_bytes){ 0 }, &image));
		for (int step = 0; step < STEPS; step++) {
			struct op_frame place = { image, { random_below(FRAMES) } };
			uint32_t *child = &children[at][place.offset.value];

			assert_ok(op_writer_frame(writer, place, &frame));
			assert_ok(op_writer_stack(writer, at, frame, &id));
			*child = *child ?: next++;
			assert_int_equal(id, *child);
			at = random_below(6) ? id : (uint32_t)random_below(OP_END_NOT_RECORDED);
		}
		assert_ok(op_writer_flush(writer, (struct op_range){ 1, 2 }));
		op_writer_close(writer);
		op_store_close(store);
	}
}

RUN_TESTS(test_in_scratch(gives_back_what_was_written), test_in_scratch(stores_each_stack_once),
	  test_in_scratch(adds_up_counts_within_each_run),
	  test_in_scratch(needs_no_stacks_or_timeline_for_counts),
	  test_in_scratch(loses_only_the_end_of_a_cut_file),
	  test_in_scratch(notices_any_changed_byte),
	  test_in_scratch(appends_after_an_epoch_that_was_never_finished),
	  test_in_scratch(compacts_counts_in_a_long_run),
	  test_in_scratch(refuses_a_newer_version_by_name),
	  test_in_scratch(skips_tables_and_columns_that_it_does_not_know),
	  test_in_scratch(survives_nonsense_with_a_valid_checksum))
