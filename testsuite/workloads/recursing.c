/* The leaf spends 120 ms under 20 levels of recursion, then 40 ms straight under main. */
#include "spin.h"

FRAME static void leaf(long ms)
{
	SPIN(ms);
}

FRAME static void descend(int depth)
{
	if (depth)
		descend(depth - 1);
	else
		leaf(120);
}

int main(void)
{
	descend(20);
	leaf(40);
	return 0;
}
