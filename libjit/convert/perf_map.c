/* /tmp/perf-PID.map: a line "START SIZE NAME" for each method, with no time. */
#include <ctype.h>
#include <inttypes.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "libjit/convert/feed.h"
#include "libop/base/file.h"

enum {
	LINE_LIMIT = 1 << 20
};

struct perf_map {
	/* The last bytes that were read. If they change, the file has been written anew. */
	char tail[64];
	size_t tail_size;
	uint64_t lines;
};

static void remember_tail(struct op_feed *feed)
{
	struct perf_map *map = feed->state;

	map->tail_size = (size_t)MIN(feed->position, sizeof(map->tail));
	op_file_read_at(feed->fd, feed->position - map->tail_size, map->tail, map->tail_size);
}

void op_perf_map_skip(struct op_feed *feed)
{
	struct stat status;

	if (!fstat(feed->fd, &status))
		op_feed_seek(feed, (uint64_t)status.st_size);
	remember_tail(feed);
}

static void prepare(struct op_feed *feed, uint64_t *end)
{
	struct perf_map *map = feed->state;
	char tail[sizeof(map->tail)];

	if (*end >= feed->position &&
	    op_file_read_at(feed->fd, feed->position - map->tail_size, tail, map->tail_size) &&
	    !memcmp(tail, map->tail, map->tail_size))
		return;
	*map = (struct perf_map){ 0 };
	op_feed_seek(feed, 0);
}

/* Hexadecimal, with or without 0x, and then a blank. */
static bool take_number(char **text, uint64_t *number)
{
	*text += strspn(*text, " \t");
	if (!isxdigit((unsigned char)**text))
		return false;
	*number = strtoull(*text, text, 16);
	return isblank((unsigned char)**text);
}

static struct op_error *take_line(struct op_feed *feed, char *line, size_t length)
{
	struct op_code_event event = { .kind = OP_CODE_LOAD, .flags = OP_CODE_UNTIMED };
	struct perf_map *map = feed->state;
	uint64_t size;

	map->lines++;
	while (length && isspace((unsigned char)line[length - 1]))
		length--;
	line[length] = '\0';
	if (!length || OP_EXCHANGE(feed->is_garbled, false))
		return NULL;
	if (strlen(line) != length || !take_number(&line, &event.address) ||
	    !take_number(&line, &size)) {
		op_feed_refuse(feed, 1, "line %" PRIu64 " is not 'START SIZE NAME' in hexadecimal",
			       map->lines);
		return NULL;
	}
	event.size = (uint32_t)MIN(size, UINT32_MAX);
	event.text = line + strspn(line, " \t");
	event.text_size = (uint32_t)strlen(event.text) + 1;
	return size ? op_feed_emit(feed, event) : NULL;
}

static struct op_error *parse(struct op_feed *feed, struct op_cursor *in, bool is_last)
{
	remember_tail(feed);
	while (op_cursor_left(in)) {
		char *line = (char *)feed->unparsed.bytes + in->position;
		const char *end = memchr(line, '\n', op_cursor_left(in));

		/* A name that is cut short could be another method's. */
		if (!end && (is_last || op_cursor_left(in) > LINE_LIMIT))
			op_feed_skip_garbage(feed, in, SIZE_MAX, is_last);
		if (!end)
			break;
		op_cursor_bytes(in, (size_t)(end - line) + 1);
		OP_TRY(take_line(feed, line, (size_t)(end - line)));
	}
	return NULL;
}

const struct op_feed_format op_perf_map_format = { sizeof(struct perf_map), prepare, parse };
