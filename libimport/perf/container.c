#include "libimport/perf/container.h"

#include <fcntl.h>
#include <sys/param.h>
#include <sys/socket.h>

#include "libop/base/file.h"

#define MAGIC "PERFILE2"
#define SWAPPED_MAGIC "2ELIFREP"
#define CUT_SHORT "is cut short"
#define DAMAGED "is damaged"
#define NEVER_FINISHED "was not finished, as when perf is killed"

enum {
	MAGIC_BYTES = 8,
	PIPE_HEADER_BYTES = 16,
	FILE_HEADER_BYTES = 104,
	SECTION_BYTES = 16,
	SECTION_LIMIT = 64 << 20,
	EVENT_LIMIT = 4096,
	READ_SIZE = 256 << 10,

	RECORD_EVENT = 64,
	RECORD_TRACING_DATA = 66,
	RECORD_BUILD_ID = 67,
	RECORD_FEATURE = 80,
	RECORD_COMPRESSED = 81,
	RECORD_COMPRESSED_WITH_SIZE = 83,
};

/* Whether the first bytes could be read, and left where they were. */
static bool peek(int fd, void *bytes, size_t size)
{
	int ends[2];

	if (op_file_read_at(fd, 0, bytes, size) || recv(fd, bytes, size, MSG_PEEK) == (ssize_t)size)
		return true;
	if (pipe2(ends, O_CLOEXEC))
		return false;
	OP_AUTO_CLOSE int from = ends[0];
	OP_AUTO_CLOSE int to = ends[1];
	return TEMP_FAILURE_RETRY(tee(fd, to, size, 0)) == (ssize_t)size &&
	       read(from, bytes, size) == (ssize_t)size;
}

bool op_perf_data_comes_from(int fd)
{
	char magic[MAGIC_BYTES];

	return peek(fd, magic, MAGIC_BYTES) &&
	       (!memcmp(magic, MAGIC, MAGIC_BYTES) || !memcmp(magic, SWAPPED_MAGIC, MAGIC_BYTES));
}

void op_perf_file_close(struct op_perf_file *file)
{
	op_perf_layout_free(&file->layout);
	op_perf_facts_free(&file->facts);
	op_buffer_free(&file->plain.buffer);
	op_buffer_free(&file->unpacked.buffer);
	ZSTD_freeDCtx(file->zstd);
}

static struct op_cursor unread(const struct op_perf_file *file, const struct op_perf_window *window)
{
	const struct op_buffer *buffer = &window->buffer;

	return op_cursor_over(buffer->bytes ? buffer->bytes + window->taken : NULL,
			      buffer->size - window->taken, file->name);
}

/* Room for READ_SIZE more bytes, or NULL. */
static uint8_t *make_room(struct op_perf_window *window)
{
	struct op_buffer *buffer = &window->buffer;

	buffer->size -= window->taken;
	if (window->taken)
		memmove(buffer->bytes, buffer->bytes + OP_EXCHANGE(window->taken, 0), buffer->size);
	return op_buffer_room(buffer, READ_SIZE);
}

static struct op_error *read_more(struct op_perf_file *file, bool *has_more)
{
	uint8_t *room = make_room(&file->plain);

	OP_TRY_ALLOC(room);
	ssize_t got = TEMP_FAILURE_RETRY(read(file->fd, room, READ_SIZE));
	if (got < 0)
		return op_error_errno("cannot read %s", file->name);
	file->plain.buffer.size += (size_t)got;
	*has_more = got;
	return NULL;
}

static struct op_error *add_event(struct op_perf_layout *layout, struct op_cursor in,
				  struct op_cursor ids)
{
	struct perf_event_attr attr = { 0 };
	size_t size = MIN(op_cursor_left(&in), sizeof(attr));
	const uint8_t *bytes = op_cursor_bytes(&in, MAX(size, PERF_ATTR_SIZE_VER0));
	uint32_t *slot;

	if (!bytes)
		return op_cursor_check(&in);
	if (layout->events.count == EVENT_LIMIT)
		return op_error_remedy(op_error_new(OP_EUNSUPPORTED, "%s has over %d events",
						    in.name, EVENT_LIMIT),
				       "record fewer at once");
	memcpy(&attr, bytes, size);
	while (op_cursor_left(&ids))
		OP_TRY(op_index_map_slot(&layout->streams, op_cursor_u64(&ids),
					 (uint32_t)layout->events.count, &slot));
	OP_TRY(op_cursor_check(&ids));
	return op_vec_push(&layout->events, attr);
}

/* `*section` has failed if the file lacks those bytes. */
static struct op_error *load(const struct op_perf_file *file, struct op_range where,
			     struct op_buffer *bytes, struct op_cursor *section)
{
	uint64_t size = where.end - where.start;

	*section = (struct op_cursor){ .position = (size_t)where.start,
				       .name = file->name,
				       .failed = true };
	if (size > SECTION_LIMIT)
		return NULL;
	uint8_t *room = op_buffer_room(bytes, size + 1);
	OP_TRY_ALLOC(room);
	if (op_file_read_at(file->fd, where.start, room, size))
		*section = op_cursor_over(room, size, file->name);
	return NULL;
}

static struct op_range read_section(struct op_cursor *in)
{
	uint64_t start = op_cursor_u64(in);

	return (struct op_range){ start, start + op_cursor_u64(in) };
}

static struct op_error *read_events(struct op_perf_file *file, uint64_t size, struct op_range where)
{
	OP_AUTO_BUFFER struct op_buffer all = { 0 };
	OP_AUTO_BUFFER struct op_buffer of_ids = { 0 };
	struct op_cursor events, ids;

	OP_TRY(load(file, where, &all, &events));
	for (size_t id_bytes = 0; op_cursor_left(&events);) {
		struct op_cursor attr = op_cursor_slice(&events, size - SECTION_BYTES);

		OP_TRY(load(file, read_section(&events), &of_ids, &ids));
		/* Each event could point to the same large list. */
		id_bytes += ids.size;
		ids.failed |= id_bytes > SECTION_LIMIT;
		OP_TRY(add_event(&file->layout, attr, ids));
	}
	return op_cursor_check(&events);
}

/* After the records comes a list with the section of each feature that is present. */
static struct op_error *read_features(struct op_perf_file *file, uint64_t features)
{
	OP_AUTO_BUFFER struct op_buffer bytes = { 0 };
	struct op_cursor in;

	for (uint64_t at = file->end; features; features &= features - 1, at += SECTION_BYTES) {
		uint64_t feature = (uint64_t)__builtin_ctzll(features);

		if (!op_perf_facts_want(feature))
			continue;
		OP_TRY(load(file, (struct op_range){ at, at + SECTION_BYTES }, &bytes, &in));
		if (!in.failed)
			OP_TRY(load(file, read_section(&in), &bytes, &in));
		if (in.failed)
			file->flaw = CUT_SHORT;
		OP_TRY(op_perf_facts_read(&file->facts, feature, in));
	}
	return NULL;
}

static struct op_error *read_file_header(struct op_perf_file *file)
{
	OP_AUTO_BUFFER struct op_buffer bytes = { 0 };
	struct op_cursor in;

	if (lseek(file->fd, 0, SEEK_CUR) < 0)
		return op_error_remedy(
			op_error_new(OP_EUNSUPPORTED, "%s is not in perf's pipe format",
				     file->name),
			"import the file by its name, or pipe from 'perf record -o -'");
	OP_TRY(load(file, (struct op_range){ PIPE_HEADER_BYTES, FILE_HEADER_BYTES }, &bytes, &in));
	uint64_t event_size = op_cursor_u64(&in);
	struct op_range events = read_section(&in), records = read_section(&in);
	op_cursor_bytes(&in, SECTION_BYTES);
	uint64_t features = op_cursor_u64(&in);
	OP_TRY(op_cursor_check(&in));
	OP_TRY(read_events(file, event_size, events));

	file->plain.buffer.size = 0;
	file->position = records.start;
	if (lseek(file->fd, (off_t)records.start, SEEK_SET) < 0)
		return op_error_errno("cannot read %s", file->name);
	if (records.end <= records.start) {
		file->flaw = NEVER_FINISHED;
		return NULL;
	}
	file->end = records.end;
	OP_TRY(read_features(file, features));
	if (file->facts.is_folder)
		return op_error_remedy(op_error_new(OP_EUNSUPPORTED,
						    "%s has its records in other files",
						    file->name),
				       "record it without --threads");
	return NULL;
}

struct op_error *op_perf_file_open(struct op_perf_file *file, int fd, const char *name)
{
	file->fd = fd;
	file->name = name;
	file->end = UINT64_MAX;
	for (bool has_more = true; has_more && file->plain.buffer.size < PIPE_HEADER_BYTES;)
		OP_TRY(read_more(file, &has_more));

	struct op_cursor in = unread(file, &file->plain);
	const uint8_t *magic = op_cursor_bytes(&in, MAGIC_BYTES);
	if (magic && !memcmp(magic, SWAPPED_MAGIC, MAGIC_BYTES))
		return op_error_new(OP_EUNSUPPORTED, "%s is from a big-endian machine", file->name);
	if (!magic || memcmp(magic, MAGIC, MAGIC_BYTES) != 0)
		return op_error_new(OP_ECORRUPT, "%s is not from perf", name);
	if (op_cursor_u64(&in) != PIPE_HEADER_BYTES)
		return read_file_header(file);
	file->position = file->plain.taken = PIPE_HEADER_BYTES;
	return NULL;
}

/* False until the window has a whole record. One that is too short to be any is damage. */
static bool take_record(struct op_perf_file *file, struct op_perf_window *window,
			struct op_perf_entry *entry)
{
	struct op_cursor in = unread(file, window);
	struct perf_event_header header = op_perf_record_header(&in);

	if (!in.failed && header.size < sizeof(header)) {
		file->flaw = DAMAGED;
		file->end = file->position;
	}
	struct op_cursor body = op_cursor_slice(&in, (uint64_t)header.size - sizeof(header));
	if (in.failed)
		return false;
	*entry = (struct op_perf_entry){ header, { in.bytes, header.size }, body };
	window->taken += header.size;
	return true;
}

static struct op_error *next_plain(struct op_perf_file *file, struct op_perf_entry *entry)
{
	for (bool has_more = true; file->position < file->end;) {
		size_t skipped = MIN(file->trailing, file->plain.buffer.size - file->plain.taken);

		file->trailing -= skipped;
		file->plain.taken += skipped;
		file->position += skipped;
		if (file->position < file->end && take_record(file, &file->plain, entry)) {
			entry->end = file->position += entry->header.size;
			break;
		}
		OP_TRY(read_more(file, &has_more));
		if (has_more)
			continue;
		if (file->position < file->end && !file->flaw &&
		    (file->end != UINT64_MAX || file->plain.buffer.size || file->trailing))
			file->flaw = CUT_SHORT;
		break;
	}
	return NULL;
}

/* All compressed records are pieces of one stream, which is cut with no regard to what it holds. */
static struct op_error *next_unpacked(struct op_perf_file *file, struct op_perf_entry *entry)
{
	while (file->zstd && !take_record(file, &file->unpacked, entry)) {
		ZSTD_outBuffer out = { make_room(&file->unpacked), READ_SIZE };

		OP_TRY_ALLOC(out.dst);
		if (file->unpacked.buffer.size > UINT16_MAX ||
		    ZSTD_isError(ZSTD_decompressStream(file->zstd, &out, &file->packed))) {
			file->flaw = DAMAGED;
			file->end = file->position;
			break;
		}
		file->unpacked.buffer.size += out.pos;
		if (!out.pos && file->packed.pos == file->packed.size)
			break;
	}
	return NULL;
}

static struct op_error *begin_unpacking(struct op_perf_file *file, struct op_cursor packed)
{
	size_t size = op_cursor_left(&packed);

	if (!file->zstd)
		OP_TRY_ALLOC(file->zstd = ZSTD_createDCtx());
	file->packed = (ZSTD_inBuffer){ op_cursor_bytes(&packed, size), size };
	return NULL;
}

/* Act on the records that are part of the container. */
static struct op_error *follow(struct op_perf_file *file, const struct op_perf_entry *entry)
{
	struct op_cursor in = entry->body, ids = in;
	uint64_t feature;

	switch (entry->header.type) {
	case RECORD_EVENT:
		op_cursor_u32(&in); /* the type, before the size */
		in = op_cursor_slice(&ids, op_cursor_u32(&in));
		return add_event(&file->layout, in, ids);
	case RECORD_FEATURE:
		feature = op_cursor_u64(&in);
		return op_perf_facts_read(&file->facts, feature, in);
	case RECORD_BUILD_ID:
		return op_perf_facts_read_ids(
			&file->facts,
			op_cursor_over(entry->bytes.at, entry->bytes.size, file->name));
	case RECORD_TRACING_DATA:
		file->trailing = op_cursor_u32(&in);
		return NULL;
	case OP_PERF_TRACE:
		file->trailing = op_cursor_u64(&in);
		return NULL;
	case RECORD_COMPRESSED_WITH_SIZE:
		return begin_unpacking(file, op_cursor_slice(&in, op_cursor_u64(&in)));
	case RECORD_COMPRESSED:
		return begin_unpacking(file, in);
	default:
		return NULL;
	}
}

struct op_error *op_perf_file_next(struct op_perf_file *file, const struct op_explainer *warner,
				   struct op_perf_entry *entry)
{
	entry->bytes.size = 0;
	OP_TRY(next_unpacked(file, entry));
	if (entry->bytes.size)
		return NULL;
	file->packed = (ZSTD_inBuffer){ 0 };
	OP_TRY(next_plain(file, entry));
	if (entry->bytes.size)
		return follow(file, entry);
	if (file->flaw)
		op_explain(warner, "%s %s, and was read as far as it goes", file->name, file->flaw);
	file->is_cut_short = file->flaw;
	return NULL;
}
