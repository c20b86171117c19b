/* A file in which a runtime announces code, followed while it grows. Its bytes are not trusted. */
#ifndef OP_CONVERT_FEED_H
#define OP_CONVERT_FEED_H

#include "libop/base/buffer.h"
#include "libop/base/cursor.h"
#include "libop/journal/event.h"

struct op_feed_sink {
	void *context;
	/* The event is well formed, and lasts until this returns. */
	struct op_error *(*take)(void *context, const struct op_code_event *event);
	void (*refuse)(void *context, uint64_t records, const char *reason);
};

struct op_feed;

struct op_feed_format {
	size_t state_size;
	/* Before each reading: may move the feed, and lower `*end`, the file's size. May be NULL.
	 */
	void (*prepare)(struct op_feed *feed, uint64_t *end);
	/* Take the whole records at the start of `in`. With `is_last`, no more bytes will follow.
	 */
	struct op_error *(*parse)(struct op_feed *feed, struct op_cursor *in, bool is_last);
	void (*clear)(struct op_feed *feed); /* may be NULL */
};

extern const struct op_feed_format op_journal_format, op_jitdump_format, op_perf_map_format;

struct op_feed {
	const struct op_feed_format *format;
	int fd;
	struct op_feed_sink sink;
	uint64_t not_before; /* when the writer began; earlier times are from some other clock */
	bool may_free;	     /* what has been read of a large journal */

	uint64_t previous_read_at, read_at; /* when the last two readings began */
	uint64_t newest;		    /* the latest time of any event */
	bool lags;			    /* the writer holds its records back */

	uint64_t position; /* in the file, of the end of `unparsed` */
	struct op_buffer unparsed;
	uint64_t wasted; /* bytes that were looked at in vain */
	bool is_garbled; /* the bytes just before were refused, so more of them are no news */
	bool is_broken;	 /* nothing more will be read */
	void *state;	 /* the format's */
};

/* Set the first five members, and zero the rest. It owns `fd`. Close it even after a failure. */
OP_MUST_CHECK struct op_error *op_feed_open(struct op_feed *feed);
void op_feed_close(struct op_feed *feed);

/* Give the sink what is new. Bad records are no error: they are refused. */
OP_MUST_CHECK struct op_error *op_feed_read(struct op_feed *feed, uint64_t now, bool is_last);

/* For a perf map: pass over what it holds now, unless it is written anew. */
void op_perf_map_skip(struct op_feed *feed);

/* For the formats: */

/* Check the event, and give it to the sink or refuse it. */
OP_MUST_CHECK struct op_error *op_feed_emit(struct op_feed *feed, struct op_code_event event);
OP_PRINTF(3, 4)
void op_feed_refuse(struct op_feed *feed, uint64_t records, const char *format, ...);
/* Step over a byte or more that start no record. A run of those counts as one bad record. */
void op_feed_skip_garbage(struct op_feed *feed, struct op_cursor *in, size_t size, bool is_last);
void op_feed_seek(struct op_feed *feed, uint64_t position);

#endif
