/*
 * A fixed amount of work of four kinds, whose time follows the speed of the machine.
 * Usage: fixed_work [PERCENT], where PERCENT is how much of its usual work `hash` does.
 */
#include <stdlib.h>

#include "spin.h"

enum {
	ROUNDS = 4,
	CELLS = 1 << 16
};

static volatile unsigned cells[CELLS];

FRAME static void count_up(void)
{
	COUNT_TO(40000000);
}

FRAME static void hash(long percent)
{
	unsigned long state = 1;

	TIMES(150000 * percent)
		state = (state ^ state >> 29) * 0x9e3779b97f4a7c15;
	cells[0] = (unsigned)state;
}

FRAME static void divide(void)
{
	double value = 1;

	TIMES(3000000)
		value = 1 + 1 / value;
	cells[0] = (unsigned)value;
}

FRAME static void scatter(void)
{
	TIMES(10000000)
		cells[count * 4099 % CELLS]++;
}

int main(int count, char **words)
{
	for (int round = 0; round < ROUNDS; round++) {
		count_up();
		hash(count > 1 ? strtol(words[1], NULL, 10) : 100);
		divide();
		scatter();
	}
	return 0;
}
