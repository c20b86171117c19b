/* perf's jit-PID.dump. */
#include <sys/param.h>

#include "libjit/convert/eh_frame.h"
#include "libjit/convert/feed.h"
#include "libjit/convert/jitdump_lines.h"
#include "libop/base/cleanup.h"
#include "libop/base/clock.h"
#include "libop/base/map.h"
#include "libop/base/vec.h"

#define MAGIC 0x4a695444
#define V8_PADDING 0xdeadbeef
/* A record that was not in the file this long after its time had been held back. */
#define PROMPT (50 * OP_MILLISECOND)

enum {
	FILE_HEADER_SIZE = 40,
	RECORD_HEADER_SIZE = 16,
	RECORD_LIMIT = 80 << 20,
	TIMES_ARE_TSC = 1,
};

enum record_type {
	LOAD,
	MOVE,
	DEBUG,
	CLOSE,
	UNWINDING,
	TYPE_LIMIT = 64, /* those up to here may get a meaning, and are skipped */
};

OP_MAP(debug_map, uint64_t, struct op_range);

struct jitdump {
	bool has_header, big_endian, is_v8, has_other_clock, has_told_of_clock;
	uint32_t pid;
	struct op_buffer eh_frame; /* of the next load */
	/* LLVM gives the lines of all of an object's functions before it loads the first. */
	bool has_loaded; /* since the last lines */
	struct op_buffer debug;
	struct debug_map debug_by_address; /* ranges of `debug` */
};

static void clear(struct op_feed *feed)
{
	struct jitdump *dump = feed->state;

	op_buffer_free(&dump->debug);
	debug_map_free(&dump->debug_by_address);
	op_buffer_free(&dump->eh_frame);
}

static void prepare(struct op_feed *feed, uint64_t *end)
{
	const struct jitdump *dump = feed->state;

	if (!dump->has_header)
		feed->lags = *end < FILE_HEADER_SIZE;
}

static void take_header(struct op_feed *feed, struct op_cursor *in, bool is_last)
{
	struct jitdump *dump = feed->state;
	struct op_cursor header = *in;

	header.big_endian = dump->big_endian = in->bytes[0] == MAGIC >> 24;
	uint32_t magic = op_cursor_u32(&header);
	op_cursor_u32(&header); /* the version */
	uint32_t size = op_cursor_u32(&header);
	op_cursor_u32(&header); /* the machine */
	dump->is_v8 = op_cursor_u32(&header) == V8_PADDING;
	dump->pid = op_cursor_u32(&header);
	op_cursor_u64(&header); /* the time */
	dump->has_other_clock = op_cursor_u64(&header) & TIMES_ARE_TSC;
	if (header.failed && !is_last)
		return;

	dump->has_header = true;
	feed->lags = dump->is_v8;
	if (!header.failed && magic == MAGIC && size >= FILE_HEADER_SIZE && size <= in->size) {
		op_cursor_bytes(in, size);
		return;
	}
	*dump = (struct jitdump){ .has_header = true, .big_endian = OP_HOST_IS_BIG_ENDIAN };
	op_feed_skip_garbage(feed, in, FILE_HEADER_SIZE, is_last);
}

static bool is_our_clock(const struct op_feed *feed, uint64_t time)
{
	const struct jitdump *dump = feed->state;

	return !dump->has_other_clock && time >= feed->not_before &&
	       time <= feed->read_at + 10 * OP_SECOND;
}

static struct op_error *emit(struct op_feed *feed, struct op_code_event event)
{
	struct jitdump *dump = feed->state;

	if (is_our_clock(feed, event.time)) {
		feed->lags |= event.time + PROMPT < feed->previous_read_at;
	} else {
		event.flags |= OP_CODE_UNTIMED;
		if (!OP_EXCHANGE(dump->has_told_of_clock, true))
			op_feed_refuse(feed, 0,
				       "its times are not of CLOCK_MONOTONIC, and are not used");
	}
	return op_feed_emit(feed, event);
}

static uint32_t take_size(struct op_cursor *in)
{
	uint64_t size = op_cursor_u64(in);

	return (uint32_t)MIN(size, UINT32_MAX);
}

/* `in` is after the pid. It is failed if the parts do not fit. */
static struct op_code_event read_load(struct op_cursor *in, uint64_t time)
{
	struct op_code_event event = { .kind = OP_CODE_LOAD, .time = time };

	op_cursor_bytes(in, sizeof(uint32_t) + sizeof(uint64_t)); /* tid and vma */
	event.address = op_cursor_u64(in);
	event.size = take_size(in);
	op_cursor_u64(in); /* its index */
	event.text = op_cursor_string(in);
	event.text_size = (uint32_t)strlen(event.text) + 1;
	/* Any padding comes before the code. */
	in->failed |= op_cursor_left(in) < event.size ||
		      op_cursor_left(in) - event.size >= RECORD_HEADER_SIZE;
	event.code = in->failed ? NULL : in->bytes + in->size - event.size;
	return event;
}

/* The lines that came for `address`, which last until more come. Empty if none did. */
static struct op_cursor take_lines(struct jitdump *dump, uint64_t address)
{
	const struct op_range *kept = debug_map_find(&dump->debug_by_address, address);
	struct op_cursor lines =
		op_cursor_over(kept ? dump->debug.bytes + kept->start : NULL,
			       kept ? (size_t)(kept->end - kept->start) : 0, "lines");

	lines.big_endian = dump->big_endian;
	debug_map_remove(&dump->debug_by_address, address);
	dump->has_loaded = true;
	return lines;
}

static struct op_error *take_load(struct op_feed *feed, struct op_code_event event)
{
	OP_AUTO_CLEAR(op_listing_free) struct op_listing listing = { 0 };
	struct jitdump *dump = feed->state;
	struct op_cursor lines = take_lines(dump, event.address);

	if (op_cursor_left(&lines)) {
		if (op_jitdump_list_lines(lines, &event, dump->is_v8, &listing))
			op_listing_attach(&listing, &event);
		else
			op_feed_refuse(feed, 1, "the lines of %s are garbled", event.text);
	}
	event.eh_frame = dump->eh_frame.bytes;
	event.eh_frame_size = (uint32_t)OP_EXCHANGE(dump->eh_frame.size, 0);
	return event.size ? emit(feed, event) : NULL;
}

static struct op_error *keep(struct op_buffer *kept, struct op_cursor *in, uint64_t size)
{
	const uint8_t *bytes = op_cursor_bytes(in, size);

	if (bytes)
		op_buffer_bytes(kept, bytes, (size_t)size);
	return op_buffer_check(kept);
}

/* Lines that no load has taken are dropped when the next batch begins. */
static struct op_error *keep_lines(struct jitdump *dump, struct op_cursor *in)
{
	uint64_t address = op_cursor_u64(in);
	struct op_range *kept;

	if (OP_EXCHANGE(dump->has_loaded, false) || dump->debug.size > RECORD_LIMIT) {
		dump->debug.size = 0;
		debug_map_free(&dump->debug_by_address);
	}
	size_t start = dump->debug.size;
	OP_TRY(keep(&dump->debug, in, op_cursor_left(in)));
	if (dump->debug.size == start)
		return NULL;
	OP_TRY(debug_map_slot(&dump->debug_by_address, address, (struct op_range){ 0 }, &kept));
	*kept = (struct op_range){ start, dump->debug.size };
	return NULL;
}

/*
 * The specification puts .eh_frame_hdr first, as LLVM does. perf, V8 and Python put it last. It
 * starts with its version, 1, and .eh_frame with a length that is a multiple of 4.
 */
static struct op_error *keep_unwinding(struct jitdump *dump, struct op_cursor *in)
{
	uint64_t size = op_cursor_u64(in), header_size = op_cursor_u64(in);

	op_cursor_u64(in); /* how much of it is mapped */
	struct op_cursor ahead = *in;
	bool has_header_first = header_size && op_cursor_u8(&ahead) == 1;

	dump->eh_frame.size = 0;
	if (has_header_first)
		op_cursor_bytes(in, header_size);
	OP_TRY(keep(&dump->eh_frame, in, size - header_size));
	/* LLVM's are of a whole object, and nothing tells which of them is the next load's. */
	if (has_header_first &&
	    op_eh_frame_count((struct op_bytes){ dump->eh_frame.bytes, dump->eh_frame.size }) != 1)
		dump->eh_frame.size = 0;
	return NULL;
}

/* It fails `in` if the record is not what its type says. */
static struct op_error *take_record(struct op_feed *feed, uint32_t type, uint64_t time,
				    struct op_cursor *in)
{
	struct op_code_event event = { .kind = OP_CODE_MOVE, .time = time };
	struct jitdump *dump = feed->state;
	uint32_t pid;

	switch (type) {
	case LOAD:
		pid = op_cursor_u32(in);
		event = read_load(in, time);
		if (in->failed || !pid || !dump->pid || pid == dump->pid)
			return in->failed ? NULL : take_load(feed, event);
		take_lines(dump, event.address);
		dump->eh_frame.size = 0;
		op_feed_refuse(feed, 1, "%s is of process %u, which needs a dump of its own",
			       event.text, pid);
		return NULL;
	case MOVE:
		op_cursor_bytes(in, 2 * sizeof(uint32_t) + sizeof(uint64_t));
		event.other = op_cursor_u64(in);
		event.address = op_cursor_u64(in);
		event.size = take_size(in);
		return in->failed ? NULL : emit(feed, event);
	case DEBUG:
		return keep_lines(dump, in);
	case UNWINDING:
		return keep_unwinding(dump, in);
	default:
		return NULL;
	}
}

/*
 * Records have no checksum, and a garbled size would swallow those after it. So a size is believed
 * only where the parts of a load bear it out, or where nothing was garbled before.
 */
static bool starts_record(const struct op_feed *feed, uint32_t type, uint32_t size, uint64_t time,
			  struct op_cursor body)
{
	enum {
		BEFORE_CODE_SIZE = 24,
		NAME_ROOM = 128 << 10
	};

	if (type >= TYPE_LIMIT || size < RECORD_HEADER_SIZE || size > RECORD_LIMIT)
		return false;
	if (type != LOAD)
		return !feed->is_garbled || (type <= UNWINDING && time && is_our_clock(feed, time));
	op_cursor_bytes(&body, BEFORE_CODE_SIZE);
	uint64_t code_size = op_cursor_u64(&body);
	return body.failed || (code_size < size && size - code_size < NAME_ROOM &&
			       (code_size || !feed->is_garbled));
}

static struct op_error *parse(struct op_feed *feed, struct op_cursor *in, bool is_last)
{
	struct jitdump *dump = feed->state;

	if (!dump->has_header)
		take_header(feed, in, is_last);
	in->big_endian = dump->big_endian;
	while (dump->has_header && op_cursor_left(in)) {
		struct op_cursor ahead = *in;
		uint32_t type = op_cursor_u32(&ahead), size = op_cursor_u32(&ahead);
		uint64_t time = op_cursor_u64(&ahead);
		bool is_sound = !ahead.failed && starts_record(feed, type, size, time, ahead);
		struct op_cursor body =
			op_cursor_slice(&ahead, is_sound ? size - RECORD_HEADER_SIZE : 0);

		if (ahead.failed && !is_last)
			break;
		if (is_sound && !ahead.failed)
			OP_TRY(take_record(feed, type, time, &body));
		if (is_sound && !ahead.failed && !body.failed)
			*in = ahead;
		else
			op_feed_skip_garbage(feed, in, 1, ahead.failed);
	}
	return NULL;
}

const struct op_feed_format op_jitdump_format = { sizeof(struct jitdump), prepare, parse, clear };
