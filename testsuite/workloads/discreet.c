/*
 * Runs with $SECRET in its registers, stack, heap and data, and in a page beside generated code
 * that nobody announces. It deletes its own file, so that the session keeps a copy.
 */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "spin.h"

enum {
	PAGE = 4096
};

static char data[PAGE] = "set later";

static void fill(char *page)
{
	const char *secret = getenv("SECRET") ?: "none";
	size_t length = strlen(secret);

	for (size_t i = 0; i < PAGE; i++)
		page[i] = secret[i % length];
	__asm__ volatile("" : : "r"(page) : "memory");
}

/* The stack grows past the window that the kernel copies, so the recorder reads the rest. */
FRAME static void descend(int depth, void (*code)(void))
{
	char local[PAGE];
	long word;

	fill(local);
	memcpy(&word, local, sizeof(word));
	if (depth) {
		descend(depth - 1, code);
	} else {
		SPIN(60);
		FOR_MILLISECONDS(40)
			code();
	}
	__asm__ volatile("" : : "r"(word), "r"(local) : "memory");
}

int main(int count, char **words)
{
	static const char loop[] = "\xb9\x40\x0d\x03\x00\xff\xc9\x75\xfc\xc3";
	char *page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (!count || page == MAP_FAILED || unlink(words[0]))
		return 1;
	char *heap = malloc(PAGE);
	fill(heap);
	fill(data);
	fill(page);
	descend(20, (void (*)(void))memcpy(page, loop, sizeof(loop)));
	free(heap);
	return 0;
}
