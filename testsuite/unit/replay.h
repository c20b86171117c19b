/* Records made up by a test, put through the pipeline into the session "opsis_data". No kernel. */
#ifndef UNIT_REPLAY_H
#define UNIT_REPLAY_H

#include "daemon/pipeline/playback.h"

enum {
	REPLAY_PERIOD = 1000000
};

/* It starts zeroed. Set what is needed of `host` before starting. */
struct replay {
	struct op_host host;
	struct op_store *store;
	struct op_playback playback;
	uint64_t time;
};

void replay_start(struct replay *replay, bool call_graphs);

/* Stamp the record a period after the last, and give it to the pipeline. */
void replay_record(struct replay *replay, struct op_record record);
void replay_finish(struct replay *replay);

/* What `opsis WORDS` prints, `WORDS` being split at spaces. It lasts until the next call. */
const char *output_of(const char *words);

#endif
