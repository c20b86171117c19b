/*
 * The marks of programs that carry Intel's routines, captured with Processor Trace or hardware
 * breakpoints. A refusal is told, and is no error. Every call takes NULL for "none".
 */
#ifndef OP_MARKERS_MARKERS_H
#define OP_MARKERS_MARKERS_H

#include <sys/types.h>

#include "daemon/live/collector.h"
#include "daemon/live/markers/notice.h"
#include "libop/base/parse.h"

struct op_markers;

/* It forks, so call it before starting threads. NULL if there can be no breakpoints. */
struct op_markers *op_markers_open(enum op_scope scope, struct op_marker_listener listener);
/* Only after the collector has stopped. */
void op_markers_close(struct op_markers *markers);

/* The process that must be allowed to trace the command, or 0. */
pid_t op_markers_tracer(const struct op_markers *markers);

struct op_collector_source op_markers_source(struct op_markers *markers);

/* Capture in `pids`, and in all that they start from now on. */
void op_markers_begin(struct op_markers *markers, const op_id_vec *pids);

/* Pass on to the listener what the tracer has told. */
void op_markers_poll(struct op_markers *markers);

/* Let go of all processes. The source then has the last marks, and the counts of lost ones. */
void op_markers_end(struct op_markers *markers);

#endif
