/*
 * What programs do to the agents inside them. Usage: agent_host SCENE COUNT
 * It fails, or dies of its alarm, if they do it harm.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "spin.h"

enum {
	THREADS = 16,
	FEW_THREADS = 3,
	REUSED_DESCRIPTORS = 64,
	PATIENCE = 10,
};

void call_agents(int round);

static void (*call)(int round) = call_agents;
static long rounds;
static pthread_t all[THREADS];
static pthread_barrier_t together;
static atomic_bool must_stop;

static void check(int is_right, const char *fault)
{
	if (!is_right) {
		puts(fault);
		exit(1);
	}
}

static void *call_rounds(void *unused)
{
	TIMES(rounds)
		call((int)count);
	return unused;
}

static void *call_together(void *unused)
{
	pthread_barrier_wait(&together);
	return call_rounds(unused);
}

/* The pauses keep the journals small. */
static void *call_until_stopped(void *unused)
{
	for (int round = 0; !must_stop; round++) {
		call(round);
		if (round % 8 == 7)
			usleep(200);
	}
	return unused;
}

static void start(unsigned threads, void *(*run)(void *))
{
	pthread_barrier_init(&together, NULL, threads + 1);
	TIMES(threads)
		check(!pthread_create(&all[count], NULL, run, NULL), "no thread");
}

static void join(unsigned threads)
{
	TIMES(threads)
		pthread_join(all[count], NULL);
}

static void in_child(void (*run)(void))
{
	pid_t child = fork();
	int status;

	if (!child) {
		alarm(PATIENCE);
		run();
		exit(0);
	}
	check(waitpid(child, &status, 0) == child && !status, "a child hung or crashed");
}

static void threads(void)
{
	start(THREADS, call_together);
	pthread_barrier_wait(&together);
	join(THREADS);
}

static void call_once(void)
{
	call(0);
	check(dlopen("libm.so.6", RTLD_NOW) != NULL, "the loader is broken");
}

static void fork_among_calls(void)
{
	start(FEW_THREADS, call_until_stopped);
	TIMES(rounds)
		in_child(call_once);
	must_stop = 1;
	join(FEW_THREADS);
}

static atomic_bool is_loading;
static bool loads_slowly;

/* The clients are linked to this, with --wrap. */
void *__real_dlopen(const char *name, int flags);
void *__wrap_dlopen(const char *name, int flags)
{
	if (loads_slowly) {
		is_loading = 1;
		usleep(20000);
	}
	void *library = __real_dlopen(name, flags);
	is_loading = 0;
	return library;
}

static void call_unless_loading(void)
{
	check(!is_loading, "a fork did not wait for an agent to be loaded");
	loads_slowly = false;
	call_once();
}

/* Each fork comes while another thread is loading an agent. */
static void fork_while_loading(void)
{
	loads_slowly = true;
	start(1, call_until_stopped);
	TIMES(rounds) {
		for (int tries = 0; !is_loading && tries < 500; tries++)
			usleep(100);
		in_child(call_unless_loading);
	}
	must_stop = 1;
	join(1);
}

static void leave_others_calling(void)
{
	start(FEW_THREADS, call_until_stopped);
	TIMES(20)
		call((int)count);
	usleep(1000);
}

static void call_late(void)
{
	call(0);
	usleep(1000);
	call(0);
}

/* The agents' own destructors have run by then. */
__attribute__((destructor(101))) static void call_at_the_very_end(void)
{
	if (getenv("CALL_LATE"))
		call_late();
}

static void exit_among_calls(void)
{
	setenv("CALL_LATE", "", 1);
	TIMES(rounds)
		in_child(leave_others_calling);
	unsetenv("CALL_LATE");
}

static void *call_and_outlive_plugin(void *unused)
{
	call(0);
	pthread_barrier_wait(&together);
	pthread_barrier_wait(&together);
	return unused;
}

static void do_nothing(void)
{
}

/* No destructor of a thread's key, and no handler of forks, may be left pointing into it. */
static void unload(void)
{
	TIMES(rounds) {
		void *plugin = dlopen("./plugin.so", RTLD_NOW);

		check(plugin && (call = dlsym(plugin, "call_agents")), "no plugin");
		start(FEW_THREADS, call_and_outlive_plugin);
		pthread_barrier_wait(&together);
		dlclose(plugin);
		check(!dlopen("./plugin.so", RTLD_NOW | RTLD_NOLOAD), "the plugin stayed loaded");
		pthread_barrier_wait(&together);
		join(FEW_THREADS);
		in_child(do_nothing);
	}
}

/* The rounds that follow must be enough for the journals to grow. */
static void reuse_descriptors(void)
{
	struct stat status;

	call(0);
	closefrom(0);
	call_rounds(NULL);
	TIMES(REUSED_DESCRIPTORS)
		check(open("own", O_RDWR | O_CREAT, 0600) == count, "an agent holds a descriptor");
	threads();
	TIMES(REUSED_DESCRIPTORS)
		check(!fstat((int)count, &status) && !status.st_size && !status.st_blocks &&
			      !lseek((int)count, 0, SEEK_CUR),
		      "an agent has used the program's descriptor");
	check(dup(0) == REUSED_DESCRIPTORS, "an agent holds a descriptor");
}

int main(int count, char **words)
{
	static const struct {
		const char *name;
		void (*play)(void);
	} scenes[] = { { "threads", threads },
		       { "fork", fork_among_calls },
		       { "loading", fork_while_loading },
		       { "exit", exit_among_calls },
		       { "unload", unload },
		       { "descriptors", reuse_descriptors } };

	alarm(10 * PATIENCE);
	for (size_t i = 0; count == 3 && i < sizeof(scenes) / sizeof(*scenes); i++) {
		if (strcmp(words[1], scenes[i].name) != 0)
			continue;
		rounds = strtol(words[2], NULL, 10);
		scenes[i].play();
		return 0;
	}
	return 2;
}
