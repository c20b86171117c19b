#include <elf.h>
#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>

#include "libjit/convert/feed.h"
#include "libjit/convert/synthetic.h"
#include "libop/base/file.h"
#include "libop/journal/format.h"
#include "libop/journal/writer.h"
#include "testsuite/unit/support.h"

enum {
	METHODS = 20,
	ADDRESS = 0x7000,
	SIZE = 100,
	TIME = 1000
};

/* What a feed gave, as text. Each event also goes into an image, so that it is used in full. */
static struct {
	char text[8192];
	size_t length, events;
	uint64_t refused;
} heard;

OP_PRINTF(1, 2) static void hear(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	if (heard.length < sizeof(heard.text))
		heard.length +=
			(size_t)vsnprintf(heard.text + heard.length,
					  sizeof(heard.text) - heard.length, format, arguments);
	va_end(arguments);
}

static struct op_error *take(void *context, const struct op_code_event *event)
{
	OP_AUTO(op_synthetic_close) struct op_synthetic *image = NULL;
	struct op_file_offset start;

	heard.events++;
	hear("%s%" PRIx64 " %x %s", event->flags & OP_CODE_UNTIMED ? "?" : "", event->address,
	     event->size, event->text);
	for (const struct op_code_row *row = event->rows;
	     row && row < event->rows + event->row_count; row++)
		hear(" %u=%s:%u", row->offset, event->text + row->file, row->line);
	if (event->eh_frame_size)
		hear(" unwinds by %u bytes from %u", event->eh_frame_size,
		     *(const uint8_t *)event->eh_frame);
	hear("|");
	OP_TRY(op_synthetic_open(EM_X86_64, "", 0, &image));
	return event->kind == OP_CODE_LOAD && event->size < 4096
		       ? op_synthetic_add(image, event, &start)
		       : NULL;
}

static void refuse(void *context, uint64_t records, const char *reason)
{
	heard.refused += records;
}

static struct op_feed open_feed(const struct op_feed_format *format)
{
	struct op_feed feed = {
		format, open("feed", O_RDWR | O_CREAT | O_TRUNC, 0600), { NULL, take, refuse }, TIME
	};

	memset(&heard, 0, sizeof(heard));
	assert_ok(op_feed_open(&feed));
	return feed;
}

/* The file grows by up to `step` bytes between readings. */
static void read_growing(const struct op_feed_format *format, const void *bytes, size_t size,
			 size_t step)
{
	struct op_feed feed = open_feed(format);

	for (size_t at = 0, piece; at < size; at += piece) {
		piece = step < size - at ? 1 + random_below(step) : size - at;
		assert_ok(op_file_write(feed.fd, "feed", (const char *)bytes + at, piece));
		assert_ok(op_feed_read(&feed, TIME, false));
	}
	assert_ok(op_feed_read(&feed, TIME, true));
	op_feed_close(&feed);
}

static void reads_maps_as_each_runtime_writes_them(void **state)
{
	static const char map[] =
		"7f00 10 JS:*f /a b.js:1:2\n0x7F10 0x0000020 void App.f(int)\r\n\n"
		"  7f30\t8\ttabbed  \n7f38 0 empty\nnonsense\n7f40 -1 negative\n7f40 8\n"
		"7f40 8 a\0b\nffffffffffffffff 8 wraps\n7f48 8 last\n7f50 8 cut sho";

	for (size_t step = 1; step < 300; step *= 4) {
		read_growing(&op_perf_map_format, map, sizeof(map) - 1, step);
		assert_string_equal(heard.text, "?7f00 10 JS:*f /a b.js:1:2|?7f10 20 void "
						"App.f(int)|?7f30 8 tabbed|?7f48 8 last|");
		assert_int_equal(heard.refused, 6);
	}
}

static void skips_a_stale_map_until_it_is_written_anew(void **state)
{
	struct op_feed feed = open_feed(&op_perf_map_format);

	write_text("feed", "10 1 stale\n");
	op_perf_map_skip(&feed);
	write_text("feed", "10 1 stale\n20 1 added\n");
	assert_ok(op_feed_read(&feed, TIME, false));
	write_text("feed", "30 1 fresh and longer than before\n");
	assert_ok(op_feed_read(&feed, TIME, false));
	assert_string_equal(heard.text, "?20 1 added|?30 1 fresh and longer than before|");
	op_feed_close(&feed);
}

static struct op_buffer dump;
static bool is_big_endian;

static void put(uint64_t value, size_t size)
{
	op_buffer_uint(&dump, is_big_endian ? __builtin_bswap64(value) >> (64 - 8 * size) : value,
		       size);
}

static void begin_dump(uint32_t padding, uint64_t flags)
{
	dump.size = 0;
	put(0x4a695444, 4), put(1, 4), put(40, 4), put(EM_X86_64, 4), put(padding, 4), put(1, 4);
	put(0, 8), put(flags, 8);
}

static void put_head(uint32_t type, size_t size)
{
	put(type, 4), put(16 + size, 4), put(TIME, 8);
}

static void put_load_at(const char *name, uint64_t address)
{
	put_head(0, 40 + strlen(name) + 1 + SIZE);
	put(1, 8), put(address, 8), put(address, 8), put(SIZE, 8), put(0, 8);
	op_buffer_bytes(&dump, name, strlen(name) + 1);
	for (int i = 0; i < SIZE; i++)
		put(0x90, 1);
}

static void put_load(const char *name)
{
	put_load_at(name, ADDRESS);
}

struct entry {
	int offset;
	uint32_t line;
	const char *file;
	size_t file_size;
};
#define FILE_NAME(text) text, sizeof(text)

static void put_lines(struct entry first, struct entry second)
{
	put_head(2, 16 + 32 + first.file_size + second.file_size);
	put(ADDRESS, 8), put(2, 8);
	for (const struct entry *each = &first; each; each = each == &first ? &second : NULL) {
		put(ADDRESS + (uint64_t)each->offset, 8), put(each->line, 4), put(0, 4);
		op_buffer_bytes(&dump, each->file, each->file_size);
	}
}

static void assert_dump(const char *expected)
{
	for (size_t step = 1; step < 1000; step *= 9) {
		read_growing(&op_jitdump_format, dump.bytes, dump.size, step);
		assert_string_equal(heard.text, expected);
		assert_int_equal(heard.refused, 0);
	}
}

static void reads_dumps_in_either_byte_order(void **state)
{
	for (int order = 0; order < 2; order++) {
		is_big_endian = !order;
		begin_dump(0, 0);
		put_lines((struct entry){ 0, 1, FILE_NAME("a.c") },
			  (struct entry){ 70, 2, FILE_NAME("b.c") });
		put_head(9, 3), put(0, 3); /* of an unknown type */
		put_load("f");
		put_head(1, 48), put(1, 8), put(0, 8), put(ADDRESS, 8), put(0x8000, 8),
			put(SIZE, 8), put(0, 8);
		put_head(3, 0);
		assert_dump("7000 64 f 0=a.c:1 70=b.c:2|8000 64 |");
	}
	begin_dump(0, 1);
	put_load("in TSC");
	assert_dump("?7000 64 in TSC|");
}

static void knows_each_writers_lines(void **state)
{
	begin_dump(0xdeadbeef, 0);
	put_lines((struct entry){ 0x44, 1, FILE_NAME("node:fs") },
		  (struct entry){ 0x48, 2, FILE_NAME("\xff") });
	put_load("JS:*f node:fs:1:1");
	put_lines((struct entry){ 0x40, 3, FILE_NAME("\x01\0\0x\0\x90\0") },
		  (struct entry){ 0x48, 4, FILE_NAME("\0\0\0\0\0\0\0") });
	put_load("JS:* /a b.js:3:10");
	assert_dump("7000 64 JS:*f node:fs:1:1 4=node:fs:1 8=node:fs:2|7000 64 JS:* /a b.js:3:10 "
		    "0=/a b.js:3 8=/a b.js:4|");

	begin_dump(0, 0);
	put_lines((struct entry){ 0x40, 1, FILE_NAME("x.jl") },
		  (struct entry){ 0x50, 2, FILE_NAME("x.jl") });
	put_load("llvm");
	put_lines((struct entry){ -48, 1, FILE_NAME("x.erl") },
		  (struct entry){ SIZE, 0, FILE_NAME("") });
	put_load("erlang");
	assert_dump("7000 64 llvm 0=x.jl:1 16=x.jl:2|7000 64 erlang 0=x.erl:1 100=:0|");
}

static void takes_the_lines_of_a_batch_before_its_loads(void **state)
{
	begin_dump(0, 0);
	for (uint32_t line = 1; line <= 3; line++) {
		put_head(2, 16 + 16 + 4);
		put(line << 12, 8), put(1, 8), put(line << 12, 8), put(line, 4), put(0, 4);
		op_buffer_bytes(&dump, "a.c", 4);
	}
	put_load_at("g", 0x2000);
	put_load_at("f", 0x1000);
	put_load_at("later", 0x1000);
	assert_dump("2000 64 g 0=a.c:2|1000 64 f 0=a.c:1|1000 64 later|");
}

/* Only the entries' lengths and kinds are real. */
static void put_unwinding(bool has_header_first, size_t functions)
{
	const uint64_t header = 0x3b031b01;
	size_t size = 8 + 12 + 8 * functions;

	put_head(4, 24 + size);
	put(size, 8), put(8, 8), put(0, 8);
	if (has_header_first)
		put(header, 8);
	put(8, 4), put(0, 8);
	for (size_t i = 0; i < functions; i++)
		put(4, 4), put(16 + 8 * i, 4);
	if (!has_header_first)
		put(header, 8);
}

static void takes_unwind_entries_on_either_side_of_their_header(void **state)
{
	begin_dump(0, 0);
	put_unwinding(false, 1), put_load("last");
	put_unwinding(true, 1), put_load("first");
	put_unwinding(true, 2), put_load("one of two");
	assert_dump(
		"7000 64 last unwinds by 20 bytes from 8|7000 64 first unwinds by 20 bytes from 8|"
		"7000 64 one of two|");
}

/* Spoils a few bytes after `start`, or cuts the file short. Either may hit two records. */
static void garble_many_ways(const struct op_feed_format *format, struct op_buffer *file,
			     size_t start, bool has_checksums)
{
	OP_AUTO_FREE uint8_t *copy = malloc(file->size);
	size_t record_size = (file->size - start) / METHODS;

	read_growing(format, file->bytes, file->size, 50);
	assert_int_equal(heard.events, METHODS);
	assert_int_equal(heard.refused, 0);
	for (int round = 0; round < 1500; round++) {
		size_t at = start + random_below(file->size - start - 4);

		memcpy(copy, file->bytes, file->size);
		for (size_t i = 0; i < 4; i++)
			copy[at + i] ^= (uint8_t)(1 + random_below(255));
		read_growing(format, copy, file->size, 2000);
		assert_in_range(heard.events, METHODS - 2, METHODS - has_checksums);
		assert_in_range(heard.refused, has_checksums, 3);

		read_growing(format, file->bytes, at, SIZE_MAX);
		assert_int_equal(heard.events, (at - start) / record_size);
		assert_in_range(heard.refused, has_checksums && (at - start) % record_size, 1);
	}
}

static void a_garbled_dump_loses_only_bad_records(void **state)
{
	begin_dump(0, 0);
	for (int i = 0; i < METHODS; i++) {
		put_lines((struct entry){ 0, 1, FILE_NAME("a.c") },
			  (struct entry){ 9, 2, FILE_NAME("a.c") });
		put_load("f");
	}
	garble_many_ways(&op_jitdump_format, &dump, 40, false);
}

static void a_garbled_journal_loses_only_bad_records(void **state)
{
	static const struct op_code_row rows[] = { { 0, 0, 1, 2 }, { 4, 1, 2, 2, 2 } };
	static const uint8_t code[SIZE];
	OP_AUTO_BUFFER struct op_buffer file = { 0 };
	OP_AUTO_CLEAR(globfree) glob_t found = { 0 };
	OP_AUTO_FREE char *here = getcwd(NULL, 0);

	setenv("OPSIS_JOURNAL_DIR", here, true);
	for (int i = 0; i < METHODS; i++)
		assert_true(op_journal_write(&(struct op_code_event){ OP_CODE_LOAD, 0, SIZE, 0,
								      ADDRESS, .text = "f\0a.c",
								      rows, code, NULL, 6, 2 }));
	assert_int_equal(glob("journal-*", 0, NULL, &found), 0);
	OP_AUTO_CLOSE int fd = open(found.gl_pathv[0], O_RDONLY);
	assert_ok(op_file_read_rest(fd, "journal", &file));
	file.size = ((const struct op_journal_header *)file.bytes)->end;
	garble_many_ways(&op_journal_format, &file, OP_JOURNAL_FIRST_RECORD, true);
}

static void assert_gives_up(struct op_feed feed)
{
	assert_ok(op_feed_read(&feed, TIME, true));
	assert_true(feed.is_broken);
	assert_int_equal(heard.refused, 2);
	op_feed_close(&feed);
}

static void gives_up_on_endless_garbage(void **state)
{
	struct op_feed feed = open_feed(&op_perf_map_format);

	assert_int_equal(ftruncate(feed.fd, INT32_MAX), 0);
	assert_gives_up(feed);
}

/* Each would cost a checksum of the 8 MiB that it claims. */
static void gives_up_on_overlapping_records(void **state)
{
	struct op_journal_header header = { OP_JOURNAL_MAGIC, .end = 16 << 20 };
	struct op_journal_record record = { .record_size = 8 << 20,
					    .text_size = (8 << 20) - sizeof(record) };
	struct op_feed feed = open_feed(&op_journal_format);

	assert_ok(op_file_write(feed.fd, "feed", &header, sizeof(header)));
	lseek(feed.fd, OP_JOURNAL_FIRST_RECORD, SEEK_SET);
	for (int i = 0; i < 100; i++)
		assert_ok(op_file_write(feed.fd, "feed", &record, sizeof(record)));
	assert_int_equal(ftruncate(feed.fd, (off_t)header.end), 0);
	assert_gives_up(feed);
}

RUN_TESTS(test_in_scratch(gives_up_on_endless_garbage),
	  test_in_scratch(gives_up_on_overlapping_records),
	  test_in_scratch(reads_maps_as_each_runtime_writes_them),
	  test_in_scratch(skips_a_stale_map_until_it_is_written_anew),
	  test_in_scratch(reads_dumps_in_either_byte_order),
	  test_in_scratch(knows_each_writers_lines),
	  test_in_scratch(takes_the_lines_of_a_batch_before_its_loads),
	  test_in_scratch(takes_unwind_entries_on_either_side_of_their_header),
	  test_in_scratch(a_garbled_dump_loses_only_bad_records),
	  test_in_scratch(a_garbled_journal_loses_only_bad_records))
