/* An iJIT agent that takes every event, in the mode that $MODE gives. It may be initialised once.
 */
#include <stdlib.h>

unsigned Initialize(void)
{
	static int calls;

	if (calls++)
		abort();
	return (unsigned)(*(getenv("MODE") ?: "0") - '0');
}

unsigned NotifyEvent(unsigned event, void *data)
{
	return 1;
}
