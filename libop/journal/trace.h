// SPDX-License-Identifier: MIT
/*
 * The agents' side of a trace. Any thread may call it. The usual call takes no lock and makes no
 * system call, and none changes errno. A forked child starts a trace of its own.
 */
#ifndef OP_JOURNAL_TRACE_H
#define OP_JOURNAL_TRACE_H

#include <stdbool.h>

#include "libop/journal/trace_format.h"

/* What the environment asks for (enum op_capture). */
unsigned op_capture_asked(void);

/* Whether a recorder wants that now. Call the others only after it has said so. */
bool op_trace_is_on(enum op_capture capture);

/* 0, the empty name, for NULL or if there is no room for more. */
uint32_t op_trace_name(const char *text);

/* The same, but faster. `memory` starts as 0, and always goes with that text. */
uint32_t op_trace_remembered_name(_Atomic uint64_t *memory, const char *text);

void op_trace_write(enum op_step step, unsigned kind, uint32_t name, uint64_t value);

#endif
