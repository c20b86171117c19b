#include "testsuite/unit/replay.h"

#include "libop/base/clock.h"
#include "libop/base/file.h"
#include "testsuite/unit/support.h"
#include "utils/command.h"

void replay_start(struct replay *replay, bool call_graphs)
{
	struct op_event event = { OP_NONE, "cpu-clock", OP_UNIT_NANOSECONDS };
	struct op_playback *playback = &replay->playback;

	assert_ok(op_store_open(OP_DEFAULT_STORE, &replay->store));
	assert_ok(op_writer_open(replay->store, false, &playback->writer));
	playback->host = replay->host;
	playback->host.image_limit = 100;
	playback->host.time_to_1970 = op_clock_read(CLOCK_REALTIME);
	playback->run.command = "replay";
	playback->call_graphs = call_graphs;
	assert_ok(op_playback_add_event(playback, event,
					(struct op_sampling){ .frequency = 1000, .user = true }));
	assert_ok(op_playback_start(playback));
}

void replay_record(struct replay *replay, struct op_record record)
{
	record.time = replay->time += REPLAY_PERIOD;
	if (!record.tid)
		record.tid = record.pid;
	if (record.kind == OP_RECORD_SAMPLE && !record.sample.period)
		record.sample.period = REPLAY_PERIOD;
	assert_ok(op_playback_take(&replay->playback, &record));
}

void replay_finish(struct replay *replay)
{
	assert_ok(op_playback_finish(&replay->playback, true));
	op_playback_free(&replay->playback);
	op_writer_close(replay->playback.writer);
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
