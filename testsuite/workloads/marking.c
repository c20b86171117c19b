/* Does what its words say, in order, with the __itt_pt_mark that it has or has last loaded. */
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "spin.h"

enum {
	THREADS = 4,
	EACH = 100
};

void __itt_pt_mark(unsigned char index) __attribute__((weak));

static void (*mark)(unsigned char index) = __itt_pt_mark;
static void *library;
static pthread_barrier_t barrier;

static void repeat(int region, long times)
{
	TIMES(times) {
		mark(2 * region);
		mark(2 * region + 1);
	}
}

static FRAME void thirty(void)
{
	FOR_MILLISECONDS(30)
		COUNT_TO(100000);
}

static FRAME void ten(void)
{
	FOR_MILLISECONDS(10)
		COUNT_TO(100000);
}

static FRAME void outside(void)
{
	FOR_MILLISECONDS(5)
		COUNT_TO(100000);
}

static void timed(void)
{
	TIMES(5) {
		mark(6);
		thirty();
		mark(7);
		outside();
		mark(10);
		ten();
		mark(11);
	}
}

static void load(const char *path)
{
	library = dlopen(path, RTLD_NOW);
	if (!library)
		abort();
	mark = dlsym(library, "__itt_pt_mark");
}

static void *work(void *unused)
{
	pthread_barrier_wait(&barrier);
	repeat(2, EACH);
	return unused;
}

/* The threads are there before the library at `path`, if any. */
static void in_threads(const char *path)
{
	pthread_t threads[THREADS];

	pthread_barrier_init(&barrier, NULL, THREADS + 1);
	TIMES(THREADS)
		pthread_create(&threads[count], NULL, work, NULL);
	if (path)
		load(path);
	pthread_barrier_wait(&barrier);
	TIMES(THREADS)
		pthread_join(threads[count], NULL);
}

static void *execute(void *words)
{
	execv(*(char **)words, words);
	abort();
}

static void exec_in_thread(char **words)
{
	pthread_t thread;

	pthread_create(&thread, NULL, execute, words);
	pthread_join(thread, NULL);
}

static void in_child(void)
{
	if (!fork()) {
		repeat(4, EACH);
		_exit(0);
	}
	wait(NULL);
}

static void block_signals(void)
{
	sigset_t all;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
}

static void reload_until(const char *path, const char *flag)
{
	while (access(flag, F_OK)) {
		load(path);
		repeat(1, 1);
		dlclose(library);
	}
}

int main(int argc, char **argv)
{
	for (char **word = argv + 1; word < argv + argc; word++) {
		if (!strcmp(*word, "timed"))
			timed();
		else if (!strcmp(*word, "repeat"))
			repeat(1, atol(*++word));
		else if (!strcmp(*word, "mark"))
			mark(atoi(*++word));
		else if (!strcmp(*word, "threads"))
			in_threads(NULL);
		else if (!strcmp(*word, "threads-load"))
			in_threads(*++word);
		else if (!strcmp(*word, "fork"))
			in_child();
		else if (!strcmp(*word, "exec"))
			exec_in_thread(word + 1);
		else if (!strcmp(*word, "block"))
			block_signals();
		else if (!strcmp(*word, "load"))
			load(*++word);
		else if (!strcmp(*word, "unload"))
			dlclose(library);
		else if (!strcmp(*word, "reload"))
			reload_until(*++word, "enough");
		else if (!strcmp(*word, "touch"))
			fclose(fopen(*++word, "w"));
		else if (!strcmp(*word, "await"))
			for (word++; access(*word, F_OK);)
				usleep(1000);
		else
			return 2;
	}
	return 0;
}
