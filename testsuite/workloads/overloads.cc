// Two functions that differ only in their parameters.
#include "spin.h"

FRAME void work(int)
{
	SPIN(100);
}

FRAME void work(double)
{
	SPIN(100);
}

int main()
{
	work(1);
	work(1.0);
}
