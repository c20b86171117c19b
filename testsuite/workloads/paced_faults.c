/* Takes exactly 600 page faults in one function, over about 0.6 s. */
#include <sys/mman.h>
#include <unistd.h>

#include "spin.h"

enum {
	FAULTS = 600
};

FRAME static void touch(volatile char *page)
{
	*page = 1;
}

int main(void)
{
	size_t size = (size_t)getpagesize();

	for (int i = 0; i < FAULTS; i++) {
		char *page = mmap(NULL, size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

		touch(page);
		munmap(page, size);
		usleep(900);
	}
	return 0;
}
