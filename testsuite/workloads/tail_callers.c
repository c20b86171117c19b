/* A frame larger than the window, called by one caller and reached by a tail call from another. */
#include "spin.h"

FRAME static void leaf_a(void)
{
	COUNT_TO(300000);
}

FRAME static void leaf_b(void)
{
	COUNT_TO(300000);
}

FRAME static void large_frame(void (*leaf)(void))
{
	char locals[200 << 10];

	leaf();
	__asm__ volatile("" : : "r"(locals) : "memory");
}

FRAME static void jumps(void)
{
	large_frame(leaf_b);
}

FRAME static void caller_a(void)
{
	large_frame(leaf_a);
	__asm__ volatile("");
}

FRAME static void caller_b(void)
{
	jumps();
	__asm__ volatile("");
}

int main(void)
{
	FOR_MILLISECONDS(500) {
		caller_a();
		caller_b();
	}
	return 0;
}
