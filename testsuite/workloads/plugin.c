/* A library with a local function between two exported ones. Each name starts with PREFIX. */
#include "spin.h"

#ifndef PREFIX
#define PREFIX plugin
#endif
#ifndef UNIT
#define UNIT 100 /* milliseconds */
#endif
#define JOIN(a, b) a##b
#define NAMED(prefix, name) JOIN(prefix, name)

FRAME void NAMED(PREFIX, _before)(void)
{
	SPIN(UNIT);
}

FRAME static void NAMED(PREFIX, _hidden)(void)
{
	SPIN(3L * UNIT);
}

FRAME void run(void)
{
	NAMED(PREFIX, _before)();
	NAMED(PREFIX, _hidden)();
}
