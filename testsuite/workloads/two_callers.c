/*
 * Two callers take turns at one very deep stack, at the same addresses. Each has a leaf of its
 * own, so a stack given to the wrong caller shows.
 *
 * Usage: two_callers LOOPS_A LOOPS_B DEPTH_B [unique|varying]
 * LOOPS sets the length of a turn; a negative LOOPS_B is microseconds of sleep. With "unique" the
 * frames hold the number of the turn, and with "varying" it sets the depth.
 */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "spin.h"

enum {
	DEPTH = 3000
};

static long loops_a, loops_b;
static void (*volatile chosen_leaf)(void);

FRAME static void leaf_a(void)
{
	COUNT_TO(loops_a);
}

FRAME static void leaf_b(void)
{
	if (loops_b < 0)
		usleep((useconds_t)-loops_b);
	COUNT_TO(loops_b);
}

FRAME static void recurse(long depth, long turn)
{
	char locals[64];

	if (depth)
		recurse(depth - 1, turn);
	else
		chosen_leaf();
	__asm__ volatile("" : : "r"(locals), "r"(turn) : "memory");
}

FRAME static void caller_a(long depth, long turn)
{
	chosen_leaf = leaf_a;
	recurse(depth, turn);
}

FRAME static void caller_b(long depth, long turn)
{
	chosen_leaf = leaf_b;
	recurse(depth, turn);
}

int main(int count, char **words)
{
	long turn = 0;

	if (count < 4)
		return 2;
	loops_a = strtol(words[1], NULL, 10);
	loops_b = strtol(words[2], NULL, 10);
	long depth_b = strtol(words[3], NULL, 10);
	FOR_MILLISECONDS(loops_b < 0 ? 200 : 1000) {
		turn += count > 4;
		long extra = count > 4 && !strcmp(words[4], "varying") ? turn * 37 % 2000 : 0;

		caller_a(DEPTH + extra, extra ? 0 : turn);
		caller_b(depth_b + extra, extra ? 0 : turn);
	}
	return 0;
}
