/* Two functions with a gigabyte between them, once it is linked with its sections far apart. */
#include "spin.h"

FRAME __attribute__((section(".far"))) static void far(void)
{
	SPIN(200);
}

FRAME static void near(void)
{
	SPIN(200);
	far();
}

int main(void)
{
	near();
	return 0;
}
