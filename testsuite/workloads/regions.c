/* regions SCENE [COUNT]: regions of known lengths, through our ITT client or Intel's. */
#include <ittnotify.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "spin.h"

#define WORK(ms)                                                                                   \
	FOR_MILLISECONDS(ms)                                                                       \
	COUNT_TO(100000)

static __itt_domain *domain;
static const __itt_id job = { 1, 2, 3 };
static long times = 10;

FRAME static void thirty(void)
{
	WORK(30);
}

FRAME static void ten(void)
{
	WORK(10);
}

FRAME static void outside(void)
{
	WORK(5);
}

static void begin(const char *name)
{
	__itt_task_begin(domain, __itt_null, __itt_null, __itt_string_handle_create(name));
}

static void task(const char *name, void (*work)(void))
{
	begin(name);
	work();
	__itt_task_end(domain);
}

static void on_new_thread(void *(*work)(void *))
{
	pthread_t thread;

	pthread_create(&thread, NULL, work, NULL);
	pthread_join(thread, NULL);
}

static void tasks(void)
{
	TIMES(times) {
		begin("round");
		task("long", thirty);
		task("short", ten);
		__itt_task_end(domain);
		outside();
	}
}

static void one_slow(void)
{
	TIMES(20)
		task("step", outside);
	begin("step");
	TIMES(10)
		thirty();
	__itt_task_end(domain);
}

static void *finish_job(void *unused)
{
	__itt_thread_set_name("the finisher of jobs");
	thirty();
	__itt_task_end_overlapped(domain, job);
	outside();
	return unused;
}

static void *draw(void *unused)
{
	ten();
	return unused;
}

static void other_kinds(void)
{
	__itt_domain *frames = __itt_domain_create("picture"),
		     *late = __itt_domain_create("submitted");
	__itt_counter counter = __itt_counter_create("items", "test");
	__itt_event event = __itt_event_create("click, twice", 12);

	TIMES(times) {
		__itt_task_begin_overlapped(domain, job, __itt_null,
					    __itt_string_handle_create("job"));
		on_new_thread(finish_job);
		__itt_frame_begin_v3(frames, NULL);
		on_new_thread(draw);
		__itt_frame_end_v3(frames, NULL);
		__itt_event_start(event);
		ten();
		__itt_event_end(event);
		__itt_timestamp start = __itt_get_timestamp();
		ten();
		__itt_frame_submit_v3(late, NULL, start, __itt_get_timestamp());
		__itt_marker(domain, __itt_null, __itt_string_handle_create("tick"),
			     __itt_scope_global);
		__itt_counter_inc_delta(counter, 2);
	}
}

static void *die_inside(void *unused)
{
	begin("dies");
	ten();
	return unused;
}

static void unpaired(void)
{
	__itt_task_end(domain);
	on_new_thread(die_inside);
	begin("forks");
	if (!fork()) {
		task("child", ten);
		__itt_task_end(domain);
		begin("execs");
		execlp("true", "true", NULL);
	}
	wait(NULL);
	__itt_task_end(domain);
	begin("exits");
}

static void pauses(void)
{
	outside();
	__itt_resume();
	TIMES(10)
		thirty();
	__itt_pause();
	if (!fork()) {
		TIMES(10)
			ten();
		_exit(0);
	}
	wait(NULL);
	ten();
}

/* The parent sleeps from its resume on. */
static void resumes_child(void)
{
	int gate[2];
	char byte = 0;

	if (pipe(gate))
		abort();
	if (!fork()) {
		ten();
		if (read(gate[0], &byte, 1) == 1)
			TIMES(10)
				thirty();
		_exit(0);
	}
	usleep(200000);
	__itt_resume();
	if (write(gate[1], &byte, 1) == 1)
		wait(NULL);
}

static void *die_in_frame(void *unused)
{
	__itt_frame_begin_v3(domain, NULL);
	return unused;
}

static void abandoned_frame(void)
{
	on_new_thread(die_in_frame);
	thirty();
	__itt_frame_begin_v3(domain, NULL);
	ten();
	__itt_frame_end_v3(domain, NULL);
}

static void switches(void)
{
	__itt_id id = job;

	__itt_frame_begin_v3(domain, &id);
	task("on", outside);
	__itt_frame_begin_v3(domain, &id);
	__itt_frame_end_v3(domain, NULL);
	domain->flags = 0;
	task("off", outside);
}

/* Prints the nanoseconds that a task takes. */
static void burst(void)
{
	__itt_string_handle *name = __itt_string_handle_create("tiny");
	long start = cpu_microseconds();

	TIMES(times) {
		__itt_task_begin(domain, __itt_null, __itt_null, name);
		__itt_task_end(domain);
	}
	printf("%.1f\n", 1000.0 * (double)(cpu_microseconds() - start) / (double)times);
}

static void *one_task(void *unused)
{
	begin("brief");
	__itt_task_end(domain);
	return unused;
}

/* Far more than its journal holds, at a pace that the recorder can follow. */
static void long_run(void)
{
	TIMES(300) {
		burst();
		on_new_thread(one_task);
		usleep(2000);
	}
	if (!fork())
		execlp("sh", "sh", "-c", "cat \"$OPSIS_JOURNAL_DIR\"/journal-* | wc -c >size",
		       NULL);
	wait(NULL);
}

static void forever(void)
{
	for (;;)
		task("long", thirty);
}

#define SCENE(name)                                                                                \
	{                                                                                          \
#name, name                                                                        \
	}

int main(int count, char **words)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} scenes[] = { SCENE(tasks),	       SCENE(one_slow), SCENE(other_kinds),
		       SCENE(unpaired),	       SCENE(pauses),	SCENE(resumes_child),
		       SCENE(abandoned_frame), SCENE(burst),	SCENE(long_run),
		       SCENE(forever),	       SCENE(switches) };

	domain = __itt_domain_create("test");
	if (count > 2)
		times = strtol(words[2], NULL, 10);
	for (size_t i = 0; i < sizeof(scenes) / sizeof(*scenes); i++)
		if (count > 1 && !strcmp(words[1], scenes[i].name))
			scenes[i].run();
	return 0;
}
