/* Using a known amount of CPU time. */
#ifndef WORKLOADS_SPIN_H
#define WORKLOADS_SPIN_H

#include <time.h>

/* A function that keeps its name and its own frame. Build with -fno-optimize-sibling-calls. */
#ifdef __clang__
#define FRAME __attribute__((noinline))
#else
#define FRAME __attribute__((noipa))
#endif
#define INLINED static inline __attribute__((always_inline))

INLINED long cpu_microseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

#define TIMES(limit) for (long count = 0; count < (limit); count++)

/* A macro, so that the time falls on the line that uses it. */
#define COUNT_TO(limit)                                                                            \
	TIMES(limit)                                                                               \
	__asm__ volatile("" : "+r"(count))

#define FOR_MILLISECONDS(ms)                                                                       \
	for (long end = cpu_microseconds() + 1000L * (ms); cpu_microseconds() < end;)

#define SPIN(ms)                                                                                   \
	FOR_MILLISECONDS(ms)                                                                       \
	COUNT_TO(1000000)

#endif
