#include "libimport/pt/session.h"

#include "daemon/pipeline/playback.h"
#include "libimport/pt/records.h"
#include "libop/base/clock.h"

enum {
	OPEN_IMAGES = 100
};

struct session {
	struct op_playback playback;
	uint64_t marks;
};

static void session_free(struct session *session)
{
	op_playback_free(&session->playback);
}

static struct op_error *take_record(void *context, const struct op_record *record)
{
	struct session *session = context;

	session->marks += record->kind == OP_RECORD_MARK && record->mark.kind != OP_MARK_LOST;
	return op_playback_take(&session->playback, record);
}

struct op_error *op_pt_session_store(struct op_pt_trace *trace, struct op_writer *writer,
				     uint64_t *marks)
{
	OP_AUTO_CLEAR(session_free) struct session session = { { writer } };
	struct op_playback *playback = &session.playback;

	playback->host.image_limit = OPEN_IMAGES;
	playback->run = (struct op_run){ .scope = OP_SCOPE_COMMAND,
					 .command = trace->path,
					 .start_since_1970 = op_clock_read(CLOCK_REALTIME) };
	OP_TRY(op_playback_add_event(playback, (struct op_event){ OP_NONE, "samples", "events" },
				     (struct op_sampling){ .period = 1, .user = true }));
	OP_TRY(op_playback_start(playback));
	OP_TRY(op_pt_records_each(trace, take_record, &session));
	if (!session.marks)
		return op_error_remedy(
			op_error_new(OP_ENOTFOUND, "%s holds no markers", trace->path),
			"check that the program is the one that ran, and a raw trace's "
			"--load-address");
	*marks += session.marks;
	return op_playback_finish(playback, true);
}
