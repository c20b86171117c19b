/*
 * Two named threads and a child process use 300, 200 and 100 ms. The first thread ends before them.
 * With an argument, each first waits for a file of that name to exist.
 */
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include "spin.h"

static const char *awaited;

static void wait_for_file(void)
{
	while (awaited && access(awaited, F_OK))
		usleep(5000);
}

FRAME static void *heavy_work(void *unused)
{
	pthread_setname_np(pthread_self(), "heavy");
	wait_for_file();
	SPIN(300);
	return unused;
}

FRAME static void child_work(void)
{
	SPIN(100);
}

FRAME static void *light_work(void *unused)
{
	pthread_setname_np(pthread_self(), "light");
	wait_for_file();
	SPIN(200);
	if (!fork()) {
		pthread_setname_np(pthread_self(), "child");
		child_work();
		_exit(0);
	}
	wait(NULL);
	return unused;
}

int main(int count, char **words)
{
	pthread_t thread;

	awaited = count > 1 ? words[1] : NULL;
	pthread_create(&thread, NULL, heavy_work, NULL);
	pthread_create(&thread, NULL, light_work, NULL);
	pthread_exit(NULL);
}
