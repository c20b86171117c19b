/* Records of the past, played through the pipeline into one run. Their times end the epochs. */
#ifndef OP_PIPELINE_PLAYBACK_H
#define OP_PIPELINE_PLAYBACK_H

#include "daemon/pipeline/pipeline.h"

/* Set the first four, and zero the rest. It must stay in place from its start on. */
struct op_playback {
	struct op_writer *writer;
	struct op_host host;
	struct op_run run; /* it starts with the first record that has a time */
	bool call_graphs;

	OP_VEC(struct op_sampling) samplings;
	struct op_pipeline *pipeline; /* NULL before the start */
	struct op_range epoch;
};

void op_playback_free(struct op_playback *playback);

/* Before the start. Samples count the events from 0, in this order. */
OP_MUST_CHECK struct op_error *op_playback_add_event(struct op_playback *playback,
						     struct op_event event,
						     struct op_sampling sampling);
OP_MUST_CHECK struct op_error *op_playback_start(struct op_playback *playback);

/* Records come in order of time. */
OP_MUST_CHECK struct op_error *op_playback_take(struct op_playback *playback,
						const struct op_record *record);

/* End the run at its last record, and flush it. One that is not whole has lost its end. */
OP_MUST_CHECK struct op_error *op_playback_finish(struct op_playback *playback, bool is_whole);

#endif
