/* A moment's work: a static program with no C library, or a library whose copies are renamed. */
#include "spin.h"

#ifndef STEPS
#define STEPS 100000
#endif

FRAME static void work_00000(void)
{
	COUNT_TO(STEPS);
}

void run(void)
{
	work_00000();
}

void _start(void)
{
	__asm__ volatile(".cfi_undefined rip");
	run();
	__asm__ volatile("syscall" : : "a"(60), "D"(0));
}
