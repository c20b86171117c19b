/*
 * The threads "few" and "many" make 1,000 and 3,000 page faults. Then a child of "many" makes 2,000
 * more, and "few" uses 50 ms. With an argument, they first wait for a file of that name to exist.
 */
#include <pthread.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "spin.h"

static const char *awaited;

FRAME static void touch_pages(long count)
{
	long size = sysconf(_SC_PAGESIZE);
	volatile char *pages = mmap(NULL, count * size, PROT_READ | PROT_WRITE,
				    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	madvise((void *)pages, count * size, MADV_NOHUGEPAGE);
	for (long i = 0; i < count; i++)
		pages[i * size] = 1;
}

static void begin(const char *name)
{
	pthread_setname_np(pthread_self(), name);
	while (awaited && access(awaited, F_OK))
		usleep(2000);
}

static void *few(void *unused)
{
	begin("few");
	touch_pages(1000);
	SPIN(50);
	return unused;
}

static void *many(void *unused)
{
	begin("many");
	touch_pages(3000);
	if (!fork()) {
		touch_pages(2000);
		_exit(0);
	}
	wait(NULL);
	return unused;
}

int main(int count, char **words)
{
	pthread_t threads[2];

	awaited = count > 1 ? words[1] : NULL;
	pthread_create(&threads[0], NULL, few, NULL);
	pthread_create(&threads[1], NULL, many, NULL);
	pthread_join(threads[0], NULL);
	pthread_join(threads[1], NULL);
	return 0;
}
