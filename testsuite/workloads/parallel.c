/* Ten OpenMP regions, in each of which two threads work for 15 ms. */
#include "spin.h"

int main(void)
{
	TIMES(10) {
#pragma omp parallel num_threads(2)
		SPIN(15);
	}
	return 0;
}
