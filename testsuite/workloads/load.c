/* Large numbers of things. Usage: load SCENE COUNT */
#include <dlfcn.h>
#include <pthread.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "ittnotify.h"
#include "spin.h"

enum {
	MOST = 100000
};

static pthread_barrier_t all_there;
static __itt_domain *domain;

static void check(int is_right, const char *what)
{
	if (!is_right) {
		perror(what);
		exit(1);
	}
}

FRAME static void *sleeper(void *unused)
{
	__itt_task_begin(domain, __itt_null, __itt_null, __itt_string_handle_create("asleep"));
	pthread_barrier_wait(&all_there);
	pthread_barrier_wait(&all_there);
	__itt_task_end(domain);
	return unused;
}

FRAME static void among_sleepers(void)
{
	FOR_MILLISECONDS(1000) {
		__itt_task_begin(domain, __itt_null, __itt_null,
				 __itt_string_handle_create("busy"));
		COUNT_TO(100000);
		__itt_task_end(domain);
	}
}

/* They all live at once, each in a region. */
static void threads(long number)
{
	static pthread_t all[MOST];
	pthread_attr_t small;

	domain = __itt_domain_create("load");
	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 256 << 10);
	pthread_barrier_init(&all_there, NULL, (unsigned)number + 1);
	TIMES(number)
		check(!pthread_create(&all[count], &small, sleeper, NULL), "pthread_create");
	pthread_barrier_wait(&all_there);
	among_sleepers();
	pthread_barrier_wait(&all_there);
	TIMES(number)
		pthread_join(all[count], NULL);
}

/* Each is ./tiny, and the next starts when it has ended. */
static void processes(long number)
{
	TIMES(number) {
		pid_t child;

		check(!posix_spawn(&child, "./tiny", NULL, NULL, (char *[]){ "tiny", NULL },
				   environ),
		      "./tiny");
		waitpid(child, NULL, 0);
	}
}

static void (*runs[MOST])(void);

static void load_copies(long number)
{
	TIMES(number) {
		char path[32];

		snprintf(path, sizeof(path), "./copies/%05ld.so", count);
		void *library = dlopen(path, RTLD_LAZY);
		check(library && (runs[count] = dlsym(library, "run")), path);
	}
}

/* All are loaded, and then each runs twice. */
static void libraries(long number)
{
	load_copies(number);
	TIMES(2 * number)
		runs[count % number]();
}

/* The first runs only once the second has taken its path. */
static void replaced(long number)
{
	load_copies(number);
	usleep(300000);
	check(!rename("copies/00001.so", "copies/00000.so"), "rename");
	FOR_MILLISECONDS(50)
		runs[0]();
}

int main(int count, char **words)
{
	static const struct {
		const char *name;
		void (*play)(long number);
	} scenes[] = { { "threads", threads },
		       { "processes", processes },
		       { "libraries", libraries },
		       { "replaced", replaced } };

	for (size_t i = 0; count == 3 && i < sizeof(scenes) / sizeof(*scenes); i++) {
		if (strcmp(words[1], scenes[i].name) != 0)
			continue;
		scenes[i].play(strtol(words[2], NULL, 10));
		return 0;
	}
	return 2;
}
