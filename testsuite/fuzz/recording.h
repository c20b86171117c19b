/*
 * A made-up process, recorded through the pipeline. Nothing that a process does may end its
 * recording, so any error is a fault, as is a session that does not open or that lacks a sample.
 */
#ifndef FUZZ_RECORDING_H
#define FUZZ_RECORDING_H

#include "daemon/pipeline/playback.h"
#include "libop/base/clock.h"
#include "libop/session/reader.h"
#include "testsuite/fuzz/fuzz.h"

#define FUZZ_TICK (10 * OP_MILLISECOND)

struct fuzz_memory {
	uint64_t address;
	struct op_bytes bytes;
};

/* It starts zeroed, but for `is_live`. */
struct fuzz_recording {
	bool is_live; /* then the pipeline follows journals and dumps; else the file "perf.map" */
	struct fuzz_memory memory[2];

	struct op_store *store;
	struct op_playback playback;
	uint64_t time, samples;
	uint32_t pid; /* our own, since the pipeline looks it up */
};

void fuzz_recording_start(struct fuzz_recording *recording);

/* It happens a tick after the last. A pid or tid of 0 is the process's own. */
void fuzz_recording_take(struct fuzz_recording *recording, struct op_record record);

/* Map "//anon", or a file in the working folder from its start. */
void fuzz_recording_map(struct fuzz_recording *recording, const char *path,
			struct op_range addresses);

/* A sample of x86-64 whose stack starts with `words`. */
void fuzz_recording_sample(struct fuzz_recording *recording, uint64_t pc, struct op_bytes words);

/* End it. The caller closes what it wrote. */
struct op_session *fuzz_recording_finish(struct fuzz_recording *recording);

/* Whether any stack in it has more than one frame. */
bool fuzz_has_caller(const struct op_session *session);

#endif
