/* The Processor Trace of one thread, narrowed to the marker routines. */
#ifndef OP_MARKERS_PT_THREAD_H
#define OP_MARKERS_PT_THREAD_H

#include "daemon/live/markers/pt_pmu.h"
#include "daemon/live/markers/pt_relay.h"
#include "daemon/live/markers/search.h"

struct op_pt_thread;

/* It traces nothing until it is aimed. Its marks go to `relay`. */
OP_MUST_CHECK struct op_error *op_pt_thread_open(const struct op_pt_pmu *pmu, uint32_t pid,
						 uint32_t tid, struct op_pt_relay *relay,
						 struct op_pt_thread **thread);

/* Read the rest first. `is_early` if the thread may go on marking. It takes NULL. */
void op_pt_thread_close(struct op_pt_thread *thread, bool is_early);

/* Trace these copies of the routines, of which there is at least one, from now on. */
OP_MUST_CHECK struct op_error *op_pt_thread_aim(struct op_pt_thread *thread,
						const struct op_marker_places *places);

/* Pass on all marks up to now. After an error, only close it. */
OP_MUST_CHECK struct op_error *op_pt_thread_read(struct op_pt_thread *thread);

#endif
