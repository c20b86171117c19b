/*
 * Linked into an AArch64 workload, this samples it from the inside, since qemu-user has no perf
 * events. It writes the files "samples" and "maps", for replay_capture.
 */
#ifdef __aarch64__
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/time.h>
#include <ucontext.h>
#include <unistd.h>

#include "capture.h"

enum {
	PAGE = 4096,
	STACK_LIMIT = 512 << 10
};

static int samples;

static void take_sample(int number, siginfo_t *info, void *context)
{
	const mcontext_t *machine = &((ucontext_t *)context)->uc_mcontext;
	off_t start = lseek(samples, 0, SEEK_CUR);
	struct captured sample = { .registers = { [31] = machine->sp, [32] = machine->pc } };

	memcpy(sample.registers, machine->regs, sizeof(machine->regs));
	lseek(samples, sizeof(sample), SEEK_CUR);
	/* A page at a time, until one is not mapped. */
	for (ssize_t put = 0; put >= 0 && sample.stack_size < STACK_LIMIT;) {
		uint64_t at = machine->sp + sample.stack_size;

		put = write(samples, (void *)at, PAGE - at % PAGE);
		sample.stack_size += put > 0 ? put : 0;
	}
	pwrite(samples, &sample, sizeof(sample), start);
}

__attribute__((constructor)) static void start_sampling(void)
{
	struct sigaction action = { .sa_sigaction = take_sample,
				    .sa_flags = SA_SIGINFO | SA_RESTART };
	int from = open("/proc/self/maps", O_RDONLY), to = creat("maps", 0644);
	char bytes[PAGE];

	for (ssize_t got; (got = read(from, bytes, sizeof(bytes))) > 0;)
		write(to, bytes, got);
	samples = creat("samples", 0644);
	sigaction(SIGPROF, &action, NULL);
	setitimer(ITIMER_PROF, &(struct itimerval){ { 0, 1000 }, { 0, 20000 } }, NULL);
}

__attribute__((destructor)) static void stop_sampling(void)
{
	signal(SIGPROF, SIG_IGN);
}
#endif
