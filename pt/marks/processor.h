// SPDX-License-Identifier: MIT
/* What the processor offers the markers. Nothing here faults where it is absent, or sets errno. */
#ifndef OP_MARKS_PROCESSOR_H
#define OP_MARKS_PROCESSOR_H

#include <stdbool.h>
#include <stdint.h>

bool op_processor_has_ptwrite(void);

/* The thread's core cycles; failing those, the time-stamp counter; off x86, nanoseconds. */
uint64_t op_processor_cycles(void);

/* What rdpmc gives for `counter`, or 0 if it would fault. */
uint64_t op_processor_counter(uint32_t counter);

#endif
