/* Splits its time 60/30/10 among three functions. Usage: split [MILLISECONDS] */
#include <stdlib.h>

#include "spin.h"

enum {
	ROUNDS = 2
};

FRAME static void sixty(long tenth)
{
	SPIN(6 * tenth);
}

FRAME static void thirty(long tenth)
{
	SPIN(3 * tenth);
}

FRAME static void ten(long tenth)
{
	SPIN(tenth);
}

int main(int count, char **words)
{
	long tenth = (count > 1 ? strtol(words[1], NULL, 10) : 1000) / 10 / ROUNDS;

	for (int round = 0; round < ROUNDS; round++) {
		sixty(tenth);
		thirty(tenth);
		ten(tenth);
	}
	return 0;
}
