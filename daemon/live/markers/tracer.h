/*
 * The process that follows the workload with ptrace, to set breakpoints before new code runs. It is
 * not a thread, since it must go on while the recorder is suspended, and tidy up if that is killed.
 */
#ifndef OP_MARKERS_TRACER_H
#define OP_MARKERS_TRACER_H

#include "daemon/live/markers/hits.h"

/*
 * Be that process. Each packet from `socket` is the id of a process to follow, and is answered when
 * that has its breakpoints. Notices go back the same way, and the socket's end is the order to let
 * go. `farewells` is the other end of the pipe of `hits`. `relay` is the socket for marks from
 * Processor Trace, or -1 to use only breakpoints.
 */
_Noreturn void op_tracer_run(int socket, int farewells, int relay, const struct op_mark_hits *hits);

#endif
