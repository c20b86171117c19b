/* Reading what our own agents write. */
#include <fcntl.h>
#include <sys/param.h>
#include <xxhash.h>

#include "libjit/convert/object.h"
#include "libop/base/file.h"
#include "libop/journal/format.h"

/* Below this a journal is kept whole, for a later recording of the same process. */
enum {
	FREED_AT_ONCE = 128 << 20
};

struct journal {
	uint64_t dropped;
};

static void free_what_was_read(struct op_feed *feed, uint64_t already_freed)
{
	uint64_t freed = feed->position - feed->unparsed.size;

	if (!feed->may_free || freed < already_freed || freed - already_freed < FREED_AT_ONCE)
		return;
	feed->may_free =
		pwrite(feed->fd, &freed, sizeof(freed), offsetof(struct op_journal_header, freed)) >
			0 &&
		!fallocate(feed->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
			   OP_JOURNAL_FIRST_RECORD, (off_t)freed - OP_JOURNAL_FIRST_RECORD);
}

static void prepare(struct op_feed *feed, uint64_t *end)
{
	struct journal *journal = feed->state;
	struct op_journal_header header;

	if (!feed->position)
		op_feed_seek(feed, OP_JOURNAL_FIRST_RECORD);
	if (!op_file_read_at(feed->fd, 0, &header, sizeof(header)) ||
	    header.magic != OP_JOURNAL_MAGIC) {
		*end = 0;
		return;
	}
	if (header.dropped > journal->dropped)
		op_feed_refuse(feed, header.dropped - OP_EXCHANGE(journal->dropped, header.dropped),
			       "there was no room: the disk was full, or a limit was reached");
	if (header.freed > feed->position && header.freed <= *end) {
		op_feed_refuse(feed, 1, "another recording has freed its older records");
		op_feed_seek(feed, header.freed / OP_JOURNAL_ALIGNMENT * OP_JOURNAL_ALIGNMENT);
	}
	free_what_was_read(feed, header.freed);
	/* The file may have grown since its size was taken. The rest then waits for the next time.
	 */
	*end = MIN(*end, header.end);
}

static bool adds_up(const struct op_journal_record *record)
{
	return record->record_size <= OP_JOURNAL_RECORD_LIMIT &&
	       record->record_size == op_journal_record_size(record) &&
	       (!record->code_size || record->code_size == record->size);
}

static struct op_code_event event_in(const struct op_journal_record *record)
{
	const struct op_code_row *rows = (const void *)(record + 1);
	const char *text = (const char *)(rows + record->row_count);

	return (struct op_code_event){
		.kind = record->kind,
		.flags = record->flags & (uint16_t)~OP_CODE_UNTIMED,
		.size = record->size,
		.time = record->time,
		.address = record->address,
		.id = record->id,
		.other = record->other,
		.text = text,
		.rows = rows,
		.code = record->code_size ? (const uint8_t *)text + record->text_size : NULL,
		.text_size = record->text_size,
		.row_count = record->row_count,
	};
}

/* The writer ran on this machine, and the buffer keeps its alignment, so records are read in place.
 */
static struct op_error *parse(struct op_feed *feed, struct op_cursor *in, bool is_last)
{
	while (op_cursor_left(in)) {
		struct op_cursor ahead = *in;
		const struct op_journal_record *record =
			(const void *)op_cursor_bytes(&ahead, sizeof(*record));
		bool is_sound = record && adds_up(record);

		if (is_sound)
			op_cursor_bytes(&ahead, record->record_size - sizeof(*record));
		if (ahead.failed && !is_last)
			break;
		if (!is_sound || ahead.failed ||
		    record->checksum !=
			    XXH3_64bits(&record->record_size,
					record->record_size - sizeof(record->checksum))) {
			feed->wasted += is_sound && !ahead.failed ? record->record_size : 0;
			op_feed_skip_garbage(feed, in, OP_JOURNAL_ALIGNMENT, ahead.failed);
			continue;
		}
		*in = ahead;
		struct op_code_event event = event_in(record);
		if (event.kind == OP_CODE_OBJECT)
			OP_TRY(op_object_emit_methods(feed, &event));
		else if (event.kind && event.kind < OP_CODE_KINDS_END)
			OP_TRY(op_feed_emit(feed, event));
	}
	return NULL;
}

const struct op_feed_format op_journal_format = { sizeof(struct journal), prepare, parse };
