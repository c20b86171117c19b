/* Stacks that are hard to unwind. Usage: shapes SHAPE, which names a function here. */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include "spin.h"

enum {
	MILLISECONDS = 300
};

static void keep(void *memory)
{
	__asm__ volatile("" : : "r"(memory) : "memory");
}

FRAME static void leaf(void)
{
	SPIN(MILLISECONDS);
}

FRAME static void handler(int number)
{
	(void)number;
	leaf();
}

FRAME static void handler_with_info(int number, siginfo_t *info, void *context)
{
	(void)info;
	(void)context;
	handler(number);
}

FRAME static void in_signal(void)
{
	signal(SIGUSR1, handler);
	kill(getpid(), SIGUSR1);
}

FRAME static void on_other_stack(void)
{
	static char stack[256 << 10];
	struct sigaction action = { .sa_sigaction = handler_with_info,
				    .sa_flags = SA_ONSTACK | SA_SIGINFO };

	sigaltstack(&(stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) }, NULL);
	sigaction(SIGUSR1, &action, NULL);
	kill(getpid(), SIGUSR1);
}

/* A signal's way back with no unwind information, as musl and the AArch64 vDSO have it. */
void bare_return(void);
__asm__(".text\n.p2align 4\nnop\n.type bare_return, %function\nbare_return:\n"
#if defined(__x86_64__)
	"mov $15, %rax\nsyscall\n"
#elif defined(__i386__)
	"mov $173, %eax\nint $0x80\n"
#else
	"mov x8, #139\nsvc #0\n"
#endif
	".size bare_return, . - bare_return\n");

FRAME static void in_bare_signal(void)
{
	enum {
		HAS_RESTORER = 0x04000000
	};
	struct {
		void (*handler)(int, siginfo_t *, void *);
		unsigned long flags;
		void (*restorer)(void);
		unsigned char mask[8];
	} action = { handler_with_info, SA_SIGINFO | HAS_RESTORER, bare_return, { 0 } };

	syscall(SYS_rt_sigaction, SIGUSR1, &action, NULL, sizeof(action.mask));
	kill(getpid(), SIGUSR1);
}

FRAME static void in_vdso(void)
{
	struct timespec now;

	FOR_MILLISECONDS(MILLISECONDS)
		TIMES(10000)
			clock_gettime(CLOCK_MONOTONIC, &now);
}

/* Build with -fno-builtin, or there is no call. */
FRAME static void through_plt(void)
{
	FOR_MILLISECONDS(MILLISECONDS)
		TIMES(100000)
			keep((void *)labs(count));
}

FRAME static void realigned_frame(size_t size)
{
	_Alignas(256) char aligned[256];
	char varying[size];

	keep(aligned);
	keep(varying);
	leaf();
}

FRAME static void realigned(void)
{
	realigned_frame((size_t)getpid() % 64 + 1);
}

FRAME _Noreturn static void finish(void)
{
	leaf();
	exit(0);
}

/* Its return address is past its own end. */
FRAME static void without_return(void)
{
	finish();
}

FRAME static void recurse(int depth)
{
	char locals[96];

	keep(locals);
	if (depth)
		recurse(depth - 1);
	else
		leaf();
}

FRAME static void deep(void)
{
	recurse(3000);
}

FRAME static void large_frame(void)
{
	char locals[200 << 10];

	keep(locals);
	leaf();
}

FRAME static void brief_large_frame(void)
{
	char locals[200 << 10];

	keep(locals);
	COUNT_TO(4000000);
}

FRAME static void small_frame(void)
{
	COUNT_TO(500000);
}

/* Samples fall in turn inside the window and past it, and other calls take the same stack slot. */
FRAME static void around_large_frame(void)
{
	FOR_MILLISECONDS(MILLISECONDS) {
		COUNT_TO(500000);
		brief_large_frame();
		small_frame();
	}
	/* So that no reading meets the calls that exit() makes. */
	COUNT_TO(10000000);
}

FRAME static void *thread_main(void *unused)
{
	leaf();
	return unused;
}

FRAME static void in_thread(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, thread_main, NULL);
	pthread_join(thread, NULL);
}

FRAME static void coroutine(void)
{
	leaf();
}

FRAME static void in_coroutine(void)
{
	static char stack[256 << 10];
	ucontext_t outside, inside;

	getcontext(&inside);
	inside.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) };
	inside.uc_link = &outside;
	makecontext(&inside, coroutine, 0);
	swapcontext(&outside, &inside);
}

FRAME static void tiny(long count)
{
	char locals[32];

	__asm__ volatile("" : : "r"(locals), "r"(count) : "memory");
}

FRAME static void small(long count)
{
	tiny(count);
	tiny(count);
}

/* Most samples fall in a prologue or an epilogue. */
FRAME static void in_short_calls(void)
{
	FOR_MILLISECONDS(MILLISECONDS)
		TIMES(100000)
			small(count);
}

#define SHAPE(function)                                                                            \
	{                                                                                          \
#function, function                                                                \
	}

int main(int count, char **words)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} shapes[] = {
		SHAPE(in_signal),      SHAPE(on_other_stack),
		SHAPE(in_bare_signal), SHAPE(in_vdso),
		SHAPE(through_plt),    SHAPE(realigned),
		SHAPE(without_return), SHAPE(deep),
		SHAPE(large_frame),    SHAPE(around_large_frame),
		SHAPE(in_thread),      SHAPE(in_coroutine),
		SHAPE(in_short_calls),
	};

	for (size_t i = 0; count == 2 && i < sizeof(shapes) / sizeof(*shapes); i++) {
		if (!strcmp(words[1], shapes[i].name)) {
			shapes[i].run();
			return 0;
		}
	}
	return 2;
}
