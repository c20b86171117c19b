/* A sample as capture.c writes it. `stack_size` bytes of stack follow it. */
#ifndef WORKLOADS_CAPTURE_H
#define WORKLOADS_CAPTURE_H

#include <stdint.h>

struct captured {
	uint64_t registers[33]; /* x0 to x30, sp, pc */
	uint64_t stack_size;
};

#endif
