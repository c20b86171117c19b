/* Time in the function that an IFUNC chose, and in and around vfork. */
#include <sys/wait.h>
#include <unistd.h>

#include "spin.h"

FRAME static void chosen(void)
{
	SPIN(100);
}

static void (*resolver(void))(void)
{
	return chosen;
}

void dispatched(void) __attribute__((ifunc("resolver")));

/* vfork keeps its return address in a register. */
FRAME static void forking(void)
{
	TIMES(20) {
		if (!vfork()) /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */
			_exit(0);
		wait(NULL);
	}
}

int main(void)
{
	dispatched();
	forking();
	return 0;
}
