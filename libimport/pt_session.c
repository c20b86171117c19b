#include "libimport/pt_session.h"

#include "daemon/pipeline/pipeline.h"
#include "libimport/pt_records.h"
#include "libop/base/clock.h"

enum {
	OPEN_IMAGES = 100
};

struct session {
	struct op_host host;
	struct op_run run;
	struct op_sampling sampling;
	struct op_writer *writer;
	struct op_pipeline *pipeline;
	struct op_range epoch;
	uint64_t marks;
};

static void session_free(struct session *session)
{
	op_pipeline_close(session->pipeline);
}

static struct op_error *open_session(struct session *session)
{
	struct op_event event = { OP_NONE, "samples", "events" };

	OP_TRY(op_writer_put_run(session->writer, &session->run));
	OP_TRY(op_writer_put_event(session->writer, &event));
	session->sampling = (struct op_sampling){ OP_NONE, session->run.id, event.id, .period = 1,
						  .user = true };

	struct op_pipeline_setup setup = { session->writer, &session->host, &session->run,
					   &session->sampling, 1 };
	return op_pipeline_open(&setup, &session->pipeline);
}

static struct op_error *take_record(void *context, const struct op_record *record)
{
	struct session *session = context;

	if (!session->pipeline)
		OP_TRY(open_session(session));
	/* perf gives no time to what it found at the start. */
	if (!session->run.start)
		session->run.start = session->epoch.start = record->time;
	if (session->marks && record->time - session->epoch.start >= OP_SECOND) {
		OP_TRY(op_pipeline_settle(session->pipeline, session->epoch.end));
		OP_TRY(op_writer_put_run(session->writer, &session->run));
		OP_TRY(op_writer_flush(session->writer,
				       (struct op_range){ session->epoch.start, record->time }));
		session->epoch.start = record->time;
	}
	session->epoch.end = record->time;
	session->marks += record->kind == OP_RECORD_MARK && record->mark.kind != OP_MARK_LOST;
	OP_TRY(op_pipeline_take(session->pipeline, record));
	return record->kind == OP_RECORD_MARK ? NULL : op_pipeline_tidy(session->pipeline);
}

struct op_error *op_pt_session_store(struct op_pt_trace *trace, struct op_writer *writer,
				     uint64_t *marks)
{
	OP_AUTO_CLEAR(session_free)
	struct session session = {
		.writer = writer,
		.host = { .image_limit = OPEN_IMAGES },
		.run = { OP_NONE, OP_SCOPE_COMMAND, trace->path,
			 .start_since_1970 = op_clock_read(CLOCK_REALTIME) },
	};

	OP_TRY(op_pt_records_each(trace, take_record, &session));
	if (!session.marks)
		return op_error_remedy(
			op_error_new(OP_ENOTFOUND, "%s holds no markers", trace->path),
			"check that the program is the one that ran, and a raw trace's "
			"--load-address");
	session.run.wall_ns = session.epoch.end - session.run.start;
	session.run.finished = true;
	*marks += session.marks;
	OP_TRY(op_pipeline_finish(session.pipeline));
	OP_TRY(op_writer_put_run(session.writer, &session.run));
	session.epoch.end++;
	return op_writer_flush(session.writer, session.epoch);
}
