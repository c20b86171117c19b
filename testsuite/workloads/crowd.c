/* 2,000 threads, one after another, each busy for a moment. */
#include <pthread.h>

#include "spin.h"

FRAME static void *work(void *unused)
{
	SPIN(1);
	return unused;
}

int main(void)
{
	for (int i = 0; i < 2000; i++) {
		pthread_t thread;

		if (pthread_create(&thread, NULL, work, NULL) || pthread_join(thread, NULL))
			return 1;
	}
	return 0;
}
