/* Records in, session rows out. It opens no perf event, so tests replay records through it. */
#ifndef OP_PIPELINE_PIPELINE_H
#define OP_PIPELINE_PIPELINE_H

#include "daemon/pipeline/record.h"
#include "libop/session/writer.h"

/* The pipeline borrows all of these. */
struct op_pipeline_setup {
	struct op_writer *writer;
	const struct op_host *host;
	const struct op_run *run; /* stored already */
	/* One for each of the run's events. The pipeline adds up their samples and stores them. */
	struct op_sampling *samplings;
	size_t sampling_count;
	bool call_graphs;
	op_runtime_set jit_settings; /* those that were made for the workload */
	bool starts_paused;
};

struct op_progress {
	struct op_quality quality;
	uint64_t held;		    /* samples whose endings are not yet decided */
	bool holds_removable_files; /* then it needs to hear of an exit at once */
	bool needs_flush;	    /* so many rows wait that the epoch should end early */
	/* Of the last record that might have lost by waiting: a new file, a stack that is growing
	 * towards the window's size, or generated code. */
	uint64_t last_perishable_at;
	/* Of the last sample that had to be read at once, such as one that outgrew the window. */
	uint64_t last_urgent_at;
};

struct op_pipeline;

OP_MUST_CHECK struct op_error *op_pipeline_open(const struct op_pipeline_setup *setup,
						struct op_pipeline **pipeline);
void op_pipeline_close(struct op_pipeline *pipeline);

/* Records come in order of time. Samples from before the run's start are dropped. */
OP_MUST_CHECK struct op_error *op_pipeline_take(struct op_pipeline *pipeline,
						const struct op_record *record);

/*
 * Records of any kind may be missing from here up to the time `until`, and the processes cannot be
 * asked. Code that those records could have replaced loses its names.
 */
void op_pipeline_doubt_mappings(struct op_pipeline *pipeline, uint64_t until);

/* It passes records to op_pipeline_take(). */
struct op_record_sink op_pipeline_sink(struct op_pipeline *pipeline);

/* Take the names that are ready, and let go of unused files. Call it after each batch of records.
 */
OP_MUST_CHECK struct op_error *op_pipeline_tidy(struct op_pipeline *pipeline);

/* Hand the writer all that is settled by `now`. Call it before each flush. */
OP_MUST_CHECK struct op_error *op_pipeline_settle(struct op_pipeline *pipeline, uint64_t now);

/* The same after the last record: settle everything, and wait for the names. */
OP_MUST_CHECK struct op_error *op_pipeline_finish(struct op_pipeline *pipeline);

/*
 * For a series of sessions. The first hands the writer all that it needs for a whole session up to
 * `time`, which no record so far is after. Then the caller sets the run and the samplings anew, and
 * the second goes on in `writer` with all that is known of the live processes.
 */
OP_MUST_CHECK struct op_error *op_pipeline_end_session(struct op_pipeline *pipeline, uint64_t time);
OP_MUST_CHECK struct op_error *op_pipeline_begin_session(struct op_pipeline *pipeline,
							 struct op_writer *writer);

const struct op_progress *op_pipeline_progress(const struct op_pipeline *pipeline);

#endif
