/*
 * Code that runs wherever it is placed, as it needs no relocation and no library. Its time is split
 * 75/25 between PREFIX_most and PREFIX_rest. With -DLINKAGE=static only the file names them.
 */
#include "spin.h"

#ifndef LINKAGE
#define LINKAGE __attribute__((visibility("protected")))
#endif
#define JOIN(a, b) a##b
#define NAMED(prefix, name) JOIN(prefix, name)

/* Writable data, which no session may hold. */
char secret[] = "PAYLOAD-SECRET";

/* For a loader to patch. */
__asm__(".text; .asciz \"PAD\"");

FRAME LINKAGE void NAMED(PREFIX, _most)(long (*clock)(void), long milliseconds)
{
	for (long end = clock() + 750 * milliseconds; clock() < end;)
		COUNT_TO(1000000); /* the hottest line */
}

FRAME LINKAGE void NAMED(PREFIX, _rest)(long (*clock)(void), long milliseconds)
{
	for (long end = clock() + 250 * milliseconds; clock() < end;)
		COUNT_TO(1000001);
}

void enter(long (*clock)(void), long milliseconds)
{
	NAMED(PREFIX, _most)(clock, milliseconds);
	NAMED(PREFIX, _rest)(clock, milliseconds);
}
