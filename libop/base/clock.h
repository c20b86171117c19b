// SPDX-License-Identifier: MIT
/* Times are nanoseconds of CLOCK_MONOTONIC, unless a name says otherwise. */
#ifndef OP_BASE_CLOCK_H
#define OP_BASE_CLOCK_H

#include <stdint.h>
#include <time.h>

#define OP_MICROSECOND UINT64_C(1000)
#define OP_MILLISECOND UINT64_C(1000000)
#define OP_SECOND UINT64_C(1000000000)

static inline uint64_t op_timespec_ns(struct timespec time)
{
	return (uint64_t)time.tv_sec * OP_SECOND + (uint64_t)time.tv_nsec;
}

static inline struct timespec op_ns_timespec(uint64_t ns)
{
	return (struct timespec){ (time_t)(ns / OP_SECOND), (long)(ns % OP_SECOND) };
}

static inline double op_ns_seconds(uint64_t ns)
{
	return (double)ns / (double)OP_SECOND;
}

static inline uint64_t op_clock_read(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return op_timespec_ns(now);
}

static inline uint64_t op_now(void)
{
	return op_clock_read(CLOCK_MONOTONIC);
}

/* Add this to a time to get the wall clock. It changes on suspend, and when the clock is set. */
static inline uint64_t op_time_to_1970(void)
{
	return op_clock_read(CLOCK_REALTIME) - op_now();
}

#endif
