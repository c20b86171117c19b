/*
 * Keeps making threads beside many idle ones, so that some are born while a recorder attaches.
 * Once the file "go" exists, 200 of them work for 3 ms each.
 */
#include <pthread.h>
#include <unistd.h>

#include "spin.h"

enum {
	IDLE = 200,
	WORKERS = 200
};

static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;

FRAME static void work(void)
{
	FOR_MILLISECONDS(3)
		COUNT_TO(100000);
}

static void *work_in_turn(void *unused)
{
	pthread_mutex_lock(&turn);
	work();
	pthread_mutex_unlock(&turn);
	return unused;
}

static void *idle(void *unused)
{
	pause();
	return unused;
}

int main(void)
{
	static pthread_t workers[WORKERS];
	pthread_t thread;

	pthread_mutex_lock(&turn);
	for (int i = 0; i < IDLE; i++)
		pthread_create(&thread, NULL, idle, NULL);
	pthread_setname_np(pthread_self(), "churning");
	for (int i = 0; i < WORKERS; i++) {
		pthread_create(&workers[i], NULL, work_in_turn, NULL);
		usleep(1500);
	}
	while (access("go", F_OK))
		usleep(5000);
	pthread_mutex_unlock(&turn);
	for (int i = 0; i < WORKERS; i++)
		pthread_join(workers[i], NULL);
	return 0;
}
