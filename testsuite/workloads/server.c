/*
 * server [MILLISECONDS]: the program that the manual's examples speak of. Its thread "worker"
 * spends that long in the task and function "parse". With SERVER_IDLES set, it first waits for 2 s.
 */
#include <ittnotify.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "spin.h"

enum {
	TASK_MILLISECONDS = 60
};

FRAME static void parse(void)
{
	SPIN(TASK_MILLISECONDS);
}

static void *work(void *milliseconds)
{
	__itt_domain *domain = __itt_domain_create("server");

	pthread_setname_np(pthread_self(), "worker");
	TIMES(*(long *)milliseconds / TASK_MILLISECONDS) {
		__itt_task_begin(domain, __itt_null, __itt_null,
				 __itt_string_handle_create("parse"));
		parse();
		__itt_task_end(domain);
	}
	return NULL;
}

int main(int count, char **words)
{
	long milliseconds = (count > 1 ? strtol(words[1], NULL, 10) : 0) ?: 2L * TASK_MILLISECONDS;
	pthread_t worker;

	if (getenv("SERVER_IDLES"))
		sleep(2);
	return pthread_create(&worker, NULL, work, &milliseconds) || pthread_join(worker, NULL);
}
