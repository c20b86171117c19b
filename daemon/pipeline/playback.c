#include "daemon/pipeline/playback.h"

#include <sys/param.h>

#include "libop/base/clock.h"

void op_playback_free(struct op_playback *playback)
{
	op_pipeline_close(OP_TAKE(playback->pipeline));
	op_vec_free(&playback->samplings);
}

struct op_error *op_playback_add_event(struct op_playback *playback, struct op_event event,
				       struct op_sampling sampling)
{
	OP_TRY(op_writer_put_event(playback->writer, &event));
	sampling.id = OP_NONE;
	sampling.event = event.id;
	return op_vec_push(&playback->samplings, sampling);
}

struct op_error *op_playback_start(struct op_playback *playback)
{
	struct op_pipeline_setup setup = {
		playback->writer,	&playback->host,	   &playback->run,
		playback->samplings.at, playback->samplings.count, playback->call_graphs
	};

	playback->run.id = OP_NONE;
	OP_TRY(op_writer_put_run(playback->writer, &playback->run));
	op_vec_each(sampling, &playback->samplings)
		sampling->run = playback->run.id;
	return op_pipeline_open(&setup, &playback->pipeline);
}

static struct op_error *flush(struct op_playback *playback, uint64_t end)
{
	OP_TRY(op_writer_put_run(playback->writer, &playback->run));
	return op_writer_flush(playback->writer,
			       (struct op_range){ OP_EXCHANGE(playback->epoch.start, end), end });
}

struct op_error *op_playback_take(struct op_playback *playback, const struct op_record *record)
{
	struct op_range *epoch = &playback->epoch;

	if (!playback->run.start)
		playback->run.start = epoch->start = record->time;
	if (record->time >= epoch->start + OP_SECOND) {
		OP_TRY(op_pipeline_tidy(playback->pipeline));
		OP_TRY(op_pipeline_settle(playback->pipeline, epoch->end));
		OP_TRY(flush(playback, record->time));
	}
	epoch->end = MAX(epoch->end, record->time);
	OP_TRY(op_pipeline_take(playback->pipeline, record));
	/* Tidying takes a system call, and files come and go only with the rarer records. */
	return record->kind == OP_RECORD_SAMPLE || record->kind == OP_RECORD_MARK
		       ? NULL
		       : op_pipeline_tidy(playback->pipeline);
}

struct op_error *op_playback_finish(struct op_playback *playback, bool is_whole)
{
	playback->run.wall_ns = playback->epoch.end - playback->run.start;
	playback->run.finished = is_whole;
	OP_TRY(op_pipeline_finish(playback->pipeline));
	return flush(playback, playback->epoch.end + 1);
}
