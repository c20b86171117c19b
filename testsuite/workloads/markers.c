/*
 * markers timed: ten regions 3 of 30 ms and ten regions 5 of 10 ms.
 * markers values: each routine, with known values.
 * markers threads: the routines that read counters, in threads and after a fork.
 * markers stepped: five regions 3 and 5, in the time of pt_stepper; and `stepped_values`.
 */
#include <errno.h>
#include <pthread.h>
#include <ptmark.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "spin.h"

FRAME static void in_long(void)
{
	FOR_MILLISECONDS(30)
		COUNT_TO(50000);
}

FRAME static void in_short(void)
{
	FOR_MILLISECONDS(10)
		COUNT_TO(50000);
}

FRAME static void outside(void)
{
	FOR_MILLISECONDS(5)
		COUNT_TO(50000);
}

static void timed(void)
{
	TIMES(10) {
		__itt_mark_pt_region_begin(3);
		in_long();
		__itt_mark_pt_region_end(3);
		outside();
		__itt_pt_mark_event(10);
		in_short();
		__itt_pt_mark_event(11);
	}
}

/* pt_stepper takes it for 10 ms, and starts at the first. */
static void tick(void)
{
#if defined(__x86_64__) || defined(__i386__)
	__asm__ volatile("hlt" ::: "memory");
#endif
}

static void stepped(void)
{
	tick();
	TIMES(5) {
		__itt_mark_pt_region_begin(3);
		tick();
		tick();
		tick();
		__itt_mark_pt_region_end(3);
		__itt_pt_mark_event(10);
		tick();
		__itt_pt_mark_event(11);
	}
}

static void spin(void)
{
	SPIN(1);
}

/* `pass` takes more than 1,000 cycles, and fewer than 2^31. */
static int values(void (*pass)(void))
{
	unsigned long long began;

	/* With no descriptor to be had, rdpmc stays forbidden on any machine. */
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 0, 0 });
	pass();
	errno = EDOM;
	__itt_pt_mark(0);
	__itt_pt_byte(0);
	__itt_pt_byte(255);
	__itt_pt_mark(255);
	__itt_pt_write(0x1234567889abcdef);
	__itt_pt_event(12345);
	__itt_pt_write(1);
	__itt_pt_mark_event(6);
	pass();
	__itt_pt_mark_event(7);
	__itt_pt_mark_event(8);
	__itt_pt_mark_event(9);
	__itt_pt_mark_threshold(2, &began, 1000);
	pass();
	int slow = __itt_pt_mark_threshold(3, &began, 1000);
	__itt_pt_mark_threshold(4, &began, 0x7fffffff);
	slow += __itt_pt_mark_threshold(5, &began, 0x7fffffff);
	began -= 1ULL << 32;
	slow += __itt_pt_mark_threshold(5, &began, 0x7fffffff);
	return slow != 2 || errno != EDOM;
}

static void *count_cycles(void *unused)
{
	TIMES(100) {
		__itt_pt_mark_event(2);
		__itt_pt_event((int)count);
		__itt_pt_mark_event(3);
	}
	return unused;
}

static int threads(void)
{
	pthread_t thread;
	int status;

	pthread_create(&thread, NULL, count_cycles, NULL);
	count_cycles(NULL);
	pthread_join(thread, NULL);
	if (!fork())
		_exit(count_cycles(NULL) != NULL);
	return wait(&status) < 0 || status;
}

int main(int count, char **words)
{
	const char *mode = count > 1 ? words[1] : "";

	if (!strcmp(mode, "timed"))
		timed();
	else if (!strcmp(mode, "stepped"))
		stepped();
	else if (!strcmp(mode, "threads"))
		return threads();
	else
		return values(strcmp(mode, "stepped_values") ? spin : tick);
	return 0;
}
