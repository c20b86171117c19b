/* The traced threads, each with the trace or the breakpoints that its process needs. */
#ifndef OP_MARKERS_THREADS_H
#define OP_MARKERS_THREADS_H

#include "daemon/live/markers/hits.h"
#include "daemon/live/markers/pt_thread.h"

struct op_armed_jump {
	struct op_mark_jump jump;
	int fd; /* for one CPU */
};

struct op_traced_thread {
	uint32_t pid;
	int loader_hook;
	OP_VEC(struct op_armed_jump) jumps;
	bool was_armed;
	uint64_t lost;		    /* by breakpoints that are closed */
	struct op_pt_thread *trace; /* or NULL */
};

struct op_traced_process {
	struct op_marker_places places;
	size_t threads;
	bool has_left_trace; /* for breakpoints, until its next exec */
};

OP_MAP(op_traced_thread_map, uint32_t, struct op_traced_thread);
OP_MAP(op_traced_process_map, uint32_t, struct op_traced_process);

/* Set the first five, and zero the rest. Failures go to the notifier. */
struct op_traced_threads {
	const struct op_rings *rings;
	bool counts_losses;
	int farewells; /* a pipe that takes struct op_farewell */
	struct op_notifier notifier;
	struct op_pt_relay relay; /* its socket is -1 without Processor Trace */

	struct op_pt_pmu pmu; /* read when it is first needed */
	bool has_pmu;
	struct op_marker_search search;
	struct op_traced_thread_map all;
	struct op_traced_process_map processes;
};

void op_traced_threads_free(struct op_traced_threads *threads);

/* Each of these does nothing if it has been done. */
void op_traced_threads_add(struct op_traced_threads *threads, uint32_t tid);
void op_traced_threads_remove(struct op_traced_threads *threads, uint32_t tid);

/* After an exec, which has ended all threads but one, and given that one the process's id. */
void op_traced_threads_restart(struct op_traced_threads *threads, uint32_t pid);

/* Move the breakpoints of the process of `tid`, whose libraries may have changed. */
void op_traced_threads_update(struct op_traced_threads *threads, uint32_t tid);

/* Move the marks in all traces to the relay. */
void op_traced_threads_read(struct op_traced_threads *threads);

#endif
