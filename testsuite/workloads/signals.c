/* Says "ready", then how many SIGINTs it got by 300 ms after the first. */
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static volatile sig_atomic_t interrupts;

static void count(int number)
{
	interrupts += number == SIGINT;
}

int main(void)
{
	sigaction(SIGINT, &(struct sigaction){ .sa_handler = count }, NULL);
	alarm(20);
	puts("ready");
	fflush(stdout);
	/* Busy, so that one signal is taken before a second can merge with it. */
	while (!interrupts)
		;
	for (int i = 0; i < 30; i++)
		usleep(10000);
	printf("interrupts: %d\n", interrupts);
	return 9;
}
