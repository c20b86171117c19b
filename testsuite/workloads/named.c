/* Spends its time in one function, whose name is given by -DNAME. Usage: named MILLISECONDS */
#include <stdlib.h>

#include "spin.h"

#ifndef NAME
#define NAME work
#endif
#ifdef SOURCE
#line 1 SOURCE
#endif
FRAME static void NAME(long milliseconds)
{
	SPIN(milliseconds);
}

int main(int count, char **words)
{
	NAME(count > 1 ? strtol(words[1], NULL, 10) : 100);
	return 0;
}
