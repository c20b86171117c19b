/*
 * A fixed amount of work of four kinds, whose time follows the speed of the machine.
 * Each step waits for the last. A loop that fills the core would truly take up to twice as long
 * while the core's other thread is busy, and a diff would be right to flag it. Usage: fixed_work
 * [PERCENT], where PERCENT is how much of its usual work `hash` does.
 */
#include <stdlib.h>

#include "spin.h"

enum {
	ROUNDS = 4
};

static volatile unsigned long result;

FRAME static void square(void)
{
	unsigned long state = 3;

	TIMES(12000000)
		state = state * state + 1;
	result = state;
}

FRAME static void hash(long percent)
{
	unsigned long state = 1;

	TIMES(150000 * percent)
		state = (state ^ state >> 29) * 0x9e3779b97f4a7c15;
	result = state;
}

FRAME static void divide(void)
{
	double value = 1;

	TIMES(3000000)
		value = 1 + 1 / value;
	result = (unsigned long)value;
}

FRAME static void decay(void)
{
	double value = 1;

	TIMES(4000000)
		value = value * 0.5 + 1;
	result = (unsigned long)value;
}

int main(int count, char **words)
{
	for (int round = 0; round < ROUNDS; round++) {
		square();
		hash(count > 1 ? strtol(words[1], NULL, 10) : 100);
		divide();
		decay();
	}
	return 0;
}
