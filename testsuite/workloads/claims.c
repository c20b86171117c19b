/*
 * Points the recorder at files, as agents and runtimes do, and then runs generated code.
 * Usage: claims [beacon NAME | dump PATH STAND_IN | lease PATH | map NAME]...
 */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "spin.h"

#define CODE_ADDRESS ((void *)0x50000000)

/* With -1, a page for generated code. */
static void *map_as_code(int fd)
{
	void *page = mmap(fd < 0 ? CODE_ADDRESS : NULL, 1,
			  PROT_READ | PROT_EXEC | (fd < 0 ? PROT_WRITE : 0),
			  MAP_PRIVATE | (fd < 0 ? MAP_ANONYMOUS : 0), fd, 0);

	if (page == MAP_FAILED)
		abort();
	return page;
}

static int must(int result)
{
	if (result < 0)
		abort();
	return result;
}

static void write_map(const char *name)
{
	char path[32];

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	dprintf(must(creat(path, 0600)), "%lx 40 %s\n", (unsigned long)CODE_ADDRESS, name);
}

int main(int count, char **words)
{
	/* mov $200000, %ecx; 1: dec %ecx; jnz 1b; ret */
	static const char loop[] = "\xb9\x40\x0d\x03\x00\xff\xc9\x75\xfc\xc3";

	signal(SIGIO, SIG_IGN);
	for (int i = 1; i + 1 < count; i += 2) {
		if (!strcmp(words[i], "beacon")) {
			map_as_code(must(memfd_create(words[i + 1], 0)));
		} else if (!strcmp(words[i], "lease")) {
			must(fcntl(must(open(words[i + 1], O_RDWR)), F_SETLEASE, F_WRLCK));
		} else if (!strcmp(words[i], "map")) {
			write_map(words[i + 1]);
		} else {
			map_as_code(must(open(words[i + 1], O_RDWR | O_CREAT, 0600)));
			must(rename(words[i + 2], words[i + 1]));
			i++;
		}
	}
	void (*code)(void) = (void (*)(void))memcpy(map_as_code(-1), loop, sizeof(loop));
	FOR_MILLISECONDS(strtol(getenv("MILLISECONDS") ?: "100", NULL, 10))
		code();
	return 0;
}
