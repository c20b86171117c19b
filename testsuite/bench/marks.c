/* marks COUNT: prints the nanoseconds of CPU time that a mark takes. */
#include <ptmark.h>
#include <stdio.h>
#include <stdlib.h>

#include "../workloads/spin.h"

int main(int words, char **word)
{
	long marks = words > 1 ? strtol(word[1], NULL, 10) : 2, start = cpu_microseconds();

	TIMES(marks / 2) {
		__itt_pt_mark(0);
		__itt_pt_mark(1);
	}
	printf("%.1f\n", 1000.0 * (double)(cpu_microseconds() - start) / (double)marks);
	return 0;
}
