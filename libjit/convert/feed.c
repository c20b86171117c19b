#include "libjit/convert/feed.h"

#include <inttypes.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "libop/base/file.h"

#define BACKLOG_LIMIT (UINT64_C(4) << 30)

enum {
	PIECE = 256 << 10,
	WASTE_LIMIT = 64 << 20,
	METHOD_SIZE_LIMIT = 64 << 20,
	NAME_LIMIT = 64 << 10,
	INLINE_DEPTH_LIMIT = 200,
};

struct op_error *op_feed_open(struct op_feed *feed)
{
	OP_TRY_ALLOC(feed->state = calloc(1, feed->format->state_size));
	return NULL;
}

void op_feed_close(struct op_feed *feed)
{
	if (feed->state && feed->format->clear)
		feed->format->clear(feed);
	free(OP_TAKE(feed->state));
	op_buffer_free(&feed->unparsed);
	op_close(&feed->fd);
}

void op_feed_refuse(struct op_feed *feed, uint64_t records, const char *format, ...)
{
	char reason[256];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(reason, sizeof(reason), format, arguments);
	va_end(arguments);
	feed->sink.refuse(feed->sink.context, records, reason);
}

void op_feed_skip_garbage(struct op_feed *feed, struct op_cursor *in, size_t size, bool is_last)
{
	if (!OP_EXCHANGE(feed->is_garbled, true))
		op_feed_refuse(feed, 1, "the record at byte %" PRIu64 " is garbled%s",
			       feed->position - op_cursor_left(in), is_last ? " or cut short" : "");
	size = MIN(size, op_cursor_left(in));
	feed->wasted += size;
	if (feed->wasted > WASTE_LIMIT) {
		op_feed_refuse(feed, 1, "over 64 MiB of it are garbled, so no more is read");
		feed->is_broken = true;
		size = op_cursor_left(in);
	}
	op_cursor_bytes(in, size);
}

void op_feed_seek(struct op_feed *feed, uint64_t position)
{
	feed->position = position;
	feed->unparsed.size = 0;
}

static bool has_sound_rows(const struct op_code_event *event)
{
	struct op_code_row last = { .depth = UINT32_MAX };

	for (uint32_t i = 0; i < event->row_count; i++) {
		struct op_code_row row = event->rows[i];

		if (row.offset < last.offset || row.depth > last.depth + 1 ||
		    row.depth > INLINE_DEPTH_LIMIT || row.file >= event->text_size ||
		    row.function >= event->text_size)
			return false;
		last = row;
	}
	return true;
}

static const char *fault_in(const struct op_code_event *event)
{
	bool is_named = event->kind == OP_CODE_LOAD || event->kind == OP_CODE_INLINE;

	if (event->kind == OP_CODE_REFUSED)
		return event->text;
	if (is_named && !*event->text)
		return "a method has no name";
	if (is_named && strnlen(event->text, NAME_LIMIT) == NAME_LIMIT)
		return "a method's name has 64 KiB or more";
	if ((is_named || event->kind == OP_CODE_MOVE) && (!event->address || !event->size))
		return "a method has the address or size 0";
	if (event->size > METHOD_SIZE_LIMIT || event->address >= UINT64_MAX - event->size)
		return "a method is larger than 64 MiB, or ends past the last address";
	return NULL;
}

struct op_error *op_feed_emit(struct op_feed *feed, struct op_code_event event)
{
	if (!event.text_size || event.text[event.text_size - 1]) {
		event.text = "";
		event.text_size = 1;
	}
	const char *fault = fault_in(&event);

	feed->is_garbled = false;
	if (fault) {
		op_feed_refuse(feed, 1, event.address ? "%s, at 0x%" PRIx64 : "%s", fault,
			       event.address);
		return NULL;
	}
	if (!has_sound_rows(&event)) {
		op_feed_refuse(feed, 1, "the lines of %s are garbled", event.text);
		event.row_count = 0;
	}
	if (event.flags & OP_CODE_UNTIMED)
		event.time = feed->previous_read_at;
	feed->newest = MAX(feed->newest, event.time);
	return feed->sink.take(feed->sink.context, &event);
}

static struct op_error *parse(struct op_feed *feed, bool is_last)
{
	struct op_buffer *unparsed = &feed->unparsed;
	struct op_cursor in = op_cursor_over(unparsed->bytes, unparsed->size, "announcements");

	if (!unparsed->size)
		return NULL;
	OP_TRY(feed->format->parse(feed, &in, is_last));
	unparsed->size = op_cursor_left(&in);
	memmove(unparsed->bytes, in.bytes + in.position, unparsed->size);
	return NULL;
}

struct op_error *op_feed_read(struct op_feed *feed, uint64_t now, bool is_last)
{
	struct stat status;

	feed->previous_read_at = OP_EXCHANGE(feed->read_at, now);
	if (feed->is_broken || fstat(feed->fd, &status))
		return NULL;
	uint64_t end = (uint64_t)status.st_size;
	if (feed->format->prepare)
		feed->format->prepare(feed, &end);
	if (end > feed->position && end - feed->position > BACKLOG_LIMIT) {
		op_feed_refuse(feed, 1, "it has grown by more than 4 GiB at once");
		feed->is_broken = true;
	}

	while (!feed->is_broken && feed->position < end) {
		/* A long record is parsed again after each piece, so the pieces grow with it. */
		size_t size = (size_t)MIN(end - feed->position, MAX(PIECE, feed->unparsed.size));
		uint8_t *room = op_buffer_room(&feed->unparsed, size);

		OP_TRY_ALLOC(room);
		if (!op_file_read_at(feed->fd, feed->position, room, size))
			break;
		feed->unparsed.size += size;
		feed->position += size;
		OP_TRY(parse(feed, false));
	}
	return is_last && !feed->is_broken ? parse(feed, true) : NULL;
}
