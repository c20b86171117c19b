#include "testsuite/unit/replay.h"

#include "libop/base/clock.h"
#include "libop/base/file.h"
#include "testsuite/unit/support.h"
#include "utils/command.h"

void replay_start(struct replay *replay, bool call_graphs)
{
	struct op_event event = { OP_NONE, "cpu-clock", OP_UNIT_NANOSECONDS };

	replay->host.image_limit = 100;
	replay->host.time_to_1970 = op_clock_read(CLOCK_REALTIME);
	replay->run = (struct op_run){ .id = OP_NONE, .command = "replay" };
	replay->sampling = (struct op_sampling){ .id = OP_NONE, .frequency = 1000, .user = true };
	assert_ok(op_store_open(OP_DEFAULT_STORE, &replay->store));
	assert_ok(op_writer_open(replay->store, false, &replay->writer));
	assert_ok(op_writer_put_run(replay->writer, &replay->run));
	assert_ok(op_writer_put_event(replay->writer, &event));

	struct op_pipeline_setup setup = {
		replay->writer, &replay->host, &replay->run, &replay->sampling, 1, call_graphs
	};
	assert_ok(op_pipeline_open(&setup, &replay->pipeline));
}

void replay_record(struct replay *replay, struct op_record record)
{
	record.time = replay->time += REPLAY_PERIOD;
	if (!record.tid)
		record.tid = record.pid;
	if (record.kind == OP_RECORD_SAMPLE && !record.sample.period)
		record.sample.period = REPLAY_PERIOD;
	assert_ok(op_pipeline_take(replay->pipeline, &record));
	assert_ok(op_pipeline_tidy(replay->pipeline));
	if (replay->time % OP_SECOND)
		return;
	assert_ok(op_pipeline_settle(replay->pipeline, replay->time));
	assert_ok(op_writer_flush(replay->writer,
				  (struct op_range){ replay->time - OP_SECOND, replay->time }));
}

void replay_finish(struct replay *replay)
{
	replay->run.finished = true;
	assert_ok(op_pipeline_finish(replay->pipeline));
	assert_ok(op_writer_put_run(replay->writer, &replay->run));
	assert_ok(op_writer_flush(replay->writer, (struct op_range){ 0, replay->time }));
	op_pipeline_close(replay->pipeline);
	op_writer_close(replay->writer);
	op_store_close(replay->store);
}

const char *output_of(const char *words)
{
	static char *output;
	OP_AUTO_FREE char *copy = strdup(words);
	const char *split[16] = { 0 };
	int count = 0;

	for (char *rest = copy; rest;)
		split[count++] = strsep(&rest, " ");
	split[count++] = "--output=output";
	assert_int_equal(op_command_run(*words == 'e' ? &op_export_command : &op_report_command,
					count, split),
			 0);
	free(OP_TAKE(output));
	assert_ok(op_file_read_text(&output, "output"));
	return output;
}
