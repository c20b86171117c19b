/*
 * The files in which a runtime announces code. Each is read once to find its methods. Then a
 * process that is sampled in those is recorded, while the file grows.
 */
#include <sys/param.h>
#include <sys/stat.h>
#include <xxhash.h>

#include "libjit/convert/feed.h"
#include "libop/journal/format.h"
#include "testsuite/fuzz/elf_file.h"
#include "testsuite/fuzz/recording.h"

enum {
	MOST_PLACES = 12,
	LARGEST_SEALED = 8 << 10,
};

struct places {
	uint64_t at[MOST_PLACES];
	size_t count;
};

static struct op_error *note_places(void *context, const struct op_code_event *event)
{
	struct places *places = context;

	if (places->count < MOST_PLACES)
		places->at[places->count++] = event->address + event->size / 2;
	return NULL;
}

static void check_reason(void *context, uint64_t records, const char *reason)
{
	FUZZ_REQUIRE(strlen(reason) < 256);
}

static struct places find_places(const struct op_feed_format *format, struct op_bytes bytes)
{
	struct places places = { 0 };
	struct op_feed feed = { format, -1, { &places, note_places, check_reason } };

	FUZZ_MUST(op_file_from_bytes(bytes.at, bytes.size, &feed.fd));
	FUZZ_MUST(op_feed_open(&feed));
	FUZZ_MUST(op_feed_read(&feed, OP_SECOND, true));
	op_feed_close(&feed);
	return places;
}

static void sample_each(struct fuzz_recording *recording, const struct places *places)
{
	for (size_t i = 0; i < places->count; i++)
		fuzz_recording_sample(recording, places->at[i],
				      (struct op_bytes){ places->at, sizeof(places->at) });
}

static bool has_generated_image(const struct op_session *session)
{
	op_vec_each(image, &session->images) {
		if (image->header.kind == OP_IMAGE_GENERATED && image->symbols.count)
			return true;
	}
	return false;
}

/* The process maps `prefix` and the path of the file; with no prefix, nothing. */
static bool record(const struct op_feed_format *format, struct op_bytes bytes, const char *name,
		   const char *prefix)
{
	struct fuzz_recording recording = { .is_live = prefix };
	struct op_cursor in = op_cursor_over(bytes.at, bytes.size, name);
	struct places places = find_places(format, bytes);
	char marker[128];
	struct stat status;

	if (!places.count)
		return false;
	FUZZ_REQUIRE(fuzz_append(name, fuzz_take(&in, bytes.size * 2 / 3)) && !stat(name, &status));
	fuzz_program_write(&(struct fuzz_program){ &op_arch_x86_64 }, "runtime");
	fuzz_recording_start(&recording);
	fuzz_recording_map(&recording, "/runtime", (struct op_range){ 0, 0x1000 });
	fuzz_recording_map(&recording, "//anon", (struct op_range){ 0x1000, UINT64_C(1) << 47 });
	snprintf(marker, sizeof(marker), "%s%s/%s", prefix ?: "", fuzz_folder(), name);
	if (prefix)
		fuzz_recording_take(&recording, (struct op_record){ OP_RECORD_MAP, .text = marker,
								    .map.inode = status.st_ino });
	sample_each(&recording, &places);
	FUZZ_REQUIRE(fuzz_append(name, fuzz_take(&in, SIZE_MAX)));
	sample_each(&recording, &places);
	fuzz_recording_take(&recording, (struct op_record){ OP_RECORD_EXIT });

	OP_AUTO(op_session_close) struct op_session *session = fuzz_recording_finish(&recording);
	return has_generated_image(session);
}

bool fuzz_perf_map(struct op_cursor in)
{
	return record(&op_perf_map_format, fuzz_take(&in, SIZE_MAX), "perf.map", NULL);
}

bool fuzz_jitdump(struct op_cursor in)
{
	char name[32];

	snprintf(name, sizeof(name), "jit-%d.dump", getpid());
	return record(&op_jitdump_format, fuzz_take(&in, SIZE_MAX), name, "");
}

/* Copy a record, and give it its size and checksum, unless it comes with a checksum. */
static void seal_record(struct op_cursor *in, struct op_buffer *out)
{
	struct op_journal_record record = { 0 };
	struct op_bytes bytes = fuzz_take(in, sizeof(record));

	memcpy(&record, bytes.at, bytes.size);
	size_t size = (size_t)MIN(op_journal_record_size(&record), LARGEST_SEALED);
	uint8_t *room = op_buffer_room(out, size);
	struct op_journal_record *copy = (void *)room;

	FUZZ_REQUIRE(room);
	out->size += size;
	memset(room, 0, size);
	*copy = record;
	bytes = fuzz_take(in, size - sizeof(record));
	memcpy(copy + 1, bytes.at, bytes.size);
	if (record.checksum)
		return;
	copy->record_size = (uint32_t)size;
	copy->checksum =
		XXH3_64bits(room + sizeof(record.checksum), size - sizeof(record.checksum));
}

/* The input is the header's `dropped` and `freed`, a byte each, and then the records. */
bool fuzz_journal(struct op_cursor in)
{
	struct op_journal_header header = { OP_JOURNAL_MAGIC, .dropped = op_cursor_u8(&in) };
	OP_AUTO_BUFFER struct op_buffer file = { 0 };
	char name[32];

	header.freed = op_cursor_u8(&in);
	op_buffer_bytes(&file, (char[OP_JOURNAL_FIRST_RECORD]){ 0 }, OP_JOURNAL_FIRST_RECORD);
	while (op_cursor_left(&in))
		seal_record(&in, &file);
	header.end = fuzz_bytes_of(&file).size;
	memcpy(file.bytes, &header, sizeof(header));
	snprintf(name, sizeof(name), OP_JOURNAL_PREFIX "%d-0", getpid());
	return record(&op_journal_format, fuzz_bytes_of(&file), name, "/memfd:" OP_JOURNAL_BEACON);
}
