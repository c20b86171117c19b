/* One function with a warm loop, code that takes no time, and a hot loop; and a lesser function. */
#include "spin.h"

static volatile long counter;

FRAME static void lesser(void)
{
	SPIN(20);
}

FRAME static void two_loops(void)
{
	SPIN(30); /* the warm loop */
	counter += 1;
	counter += 2;
	counter += 3;
	counter += 4;
	counter += 5; /* far from both */
	counter += 6;
	counter += 7;
	counter += 8;
	counter += 9;
	SPIN(100); /* the hot loop */
}

int main(void)
{
	two_loops();
	lesser();
	return 0;
}
