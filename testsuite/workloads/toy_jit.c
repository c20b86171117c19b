/* toy_jit CHANNEL SCENE [NUMBER]...: generates code for x86-64 or i386, with a known split of time.
 */
#include <jitprofiling.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "spin.h"
#include "toy_jit.h"

/* mov $200000, %ecx; 1: dec %ecx; jnz 1b. On i386, each 0x48 below only decrements %eax. */
#define LOOP "\xb9\x40\x0d\x03\x00\xff\xc9\x75\xfc"
#define OTHER_LOOP "\xba\x40\x0d\x03\x00\xff\xca\x75\xfc"
#define RETURN "\xc3"

#define EMIT(at, name, bytes) emit(at, name, bytes, sizeof(bytes) - 1)

static const struct channel *channel;
static unsigned char *arena;
static char **numbers;

static struct method emit(size_t at, const char *name, const char *bytes, unsigned size)
{
	static unsigned last_id;

	return (struct method){ ++last_id, name, memcpy(arena + at, bytes, size), size };
}

static struct method load(struct method method)
{
	channel->load(&method);
	return method;
}

FRAME static void run(struct method method, long milliseconds)
{
	FOR_MILLISECONDS(milliseconds)
		((void (*)(void))method.code)();
}

static void split(void)
{
	struct method sixty = EMIT(0, "sixty", LOOP RETURN), hidden = EMIT(10, "", LOOP RETURN);
	struct method thirty = load(EMIT(20, "thirty", LOOP RETURN));

	sixty.line = 10;
	load(sixty);
	for (int round = 0; round < 4; round++) {
		run(sixty, 120);
		run(thirty, 60);
		run(hidden, 20);
	}
}

static void pause_and_split(void)
{
	usleep(100000);
	split();
}

static void split_in_memfd(void)
{
	int fd = memfd_create("code", 0);

	if (ftruncate(fd, 4096))
		abort();
	arena = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_SHARED, fd, 0);
	split();
}

static void reuse(void)
{
	for (int round = 0; round < 3; round++) {
		run(load(EMIT(0, "first", LOOP RETURN)), 300);
		run(load(EMIT(0, "second", LOOP RETURN)), 100);
	}
}

static void quick_reuse(void)
{
	for (int round = 0; round < 100; round++) {
		run(load(EMIT(0, "first", LOOP RETURN)), 9);
		run(load(EMIT(0, "second", LOOP RETURN)), 3);
	}
}

static void unloaded(void)
{
	struct method method = load(EMIT(0, "loaded", LOOP RETURN));

	run(method, 200);
	channel->unload(&method);
	run(method, 200);
	load(EMIT(0, "never_run", LOOP RETURN));
}

static void late(void)
{
	struct method method = EMIT(0, "late", LOOP RETURN);

	method.line = 10;
	run(method, 1200);
	load(method);
}

static void replaced(void)
{
	run(EMIT(0, "", LOOP RETURN), 200);
	run(load(EMIT(0, "announced", OTHER_LOOP RETURN)), 200);
}

static void forked(void)
{
	struct method inherited = load(EMIT(0, "inherited", LOOP RETURN));

	if (!fork()) {
		run(inherited, 200);
		run(load(EMIT(0, "of_child", LOOP RETURN)), 200);
		_exit(0);
	}
	wait(NULL);
	run(inherited, 200);
	run(load(EMIT(0, "of_parent", LOOP RETURN)), 200);
}

static void parent_reuses(void)
{
	struct method method = load(EMIT(0, "inherited", LOOP RETURN));

	run(method, 50);
	if (!fork()) {
		run(method, 300);
		_exit(0);
	}
	usleep(1000);
	load(EMIT(0, "never_run", OTHER_LOOP RETURN));
	wait(NULL);
}

static void replaced_before_fork(void)
{
	load(EMIT(0, "never_run", OTHER_LOOP RETURN));
	fflush(NULL);
	usleep(200000);
	run(load(EMIT(64, "held_back", LOOP RETURN)), 200);
	fflush(NULL);
	struct method method = load(EMIT(0, "inherited", LOOP RETURN));
	if (!fork()) {
		run(method, 300);
		_exit(0);
	}
	wait(NULL);
}

static void briefly_unannounced(void)
{
	run(load(EMIT(100000, "first", LOOP RETURN)), 20);
	for (size_t i = 0; i < 40; i++) {
		run(EMIT(i * 256, "", OTHER_LOOP RETURN), 8);
		load(EMIT(i * 256, "never_run", LOOP RETURN));
	}
	usleep(50000);
}

/* A file takes the place of a method, though it starts further down. */
static void mapped_over(void)
{
	int fd = memfd_create("code", 0);

	munmap(arena, 4096);
	load(EMIT(4096, "never_run", LOOP RETURN));
	if (ftruncate(fd, 8192) || mmap(arena, 8192, PROT_READ | PROT_WRITE | PROT_EXEC,
					MAP_SHARED | MAP_FIXED, fd, 0) != arena)
		abort();
	run(EMIT(4096, "", LOOP RETURN), 200);
}

static void killed(void)
{
	run(load(EMIT(0, "doomed", LOOP RETURN)), 300);
	raise(SIGKILL);
}

static void patched(void)
{
	struct method method = load(EMIT(0, "patched", OTHER_LOOP RETURN));

	EMIT(0, "", LOOP RETURN);
	mprotect(arena, 4096, PROT_READ | PROT_EXEC);
	run(method, 300);
}

static void updated(void)
{
	struct method method = load(EMIT(0, "updated", LOOP RETURN));

	run(method, 200);
	EMIT(0, "", OTHER_LOOP);
	iJIT_NotifyEvent(iJVM_EVENT_TYPE_METHOD_UPDATE,
			 &(iJIT_Method_Load){ .method_id = method.id,
					      .method_load_address = arena,
					      .method_size = 9 });
	run(method, 200);
}

static void in_parts(void)
{
	struct method hot = load(EMIT(0, "whole", LOOP RETURN)),
		      cold = EMIT(64, "ignored", LOOP RETURN);

	cold.id = hot.id;
	load(cold);
	run(hot, 200);
	run(cold, 200);
	run(load(EMIT(0, "intruder", LOOP RETURN)), 200);
	run(cold, 200);
}

static void load_inline(unsigned id, unsigned parent, char *name, size_t at, unsigned size,
			unsigned line)
{
	iJIT_Method_Inline_Load call = {
		id,   parent,	    name, arena + at, size, 1, &(LineNumberInfo){ size, line },
		NULL, "library.toy"
	};

	iJIT_NotifyEvent(iJVM_EVENT_TYPE_METHOD_INLINE_LOAD_FINISHED, &call);
}

/* Four equal loops: in outer, in middle, in inner within middle, and in outer again. */
static void inlined(void)
{
	struct method outer = EMIT(0, "outer", LOOP LOOP LOOP LOOP RETURN);

	outer.line = 10;
	load_inline(102, 101, "inner", 18, 9, 30);
	load(outer);
	load_inline(101, outer.id, "middle", 9, 18, 20);
	run(outer, 1000);
}

static void reloaded(void)
{
	struct method method = load(EMIT(0, "old", LOOP RETURN));

	load_inline(101, method.id, "never_run", 0, 9, 1);
	method.name = "new";
	run(load(method), 200);
}

/* None keeps a frame pointer, and each spoils that register. */
static void frames(void)
{
	/* push %rbx; push %rbp; sub $40, %rsp; mov $1, %ebp; ...; add $40, %rsp; pop; pop */
	load(EMIT(64, "pushes",
		  "\x53\x55\x48\x83\xec\x28\xbd\x01\0\0\0" LOOP "\x48\x83\xc4\x28\x5d\x5b" RETURN));
	/* push %rbp; sub $16, %rsp; xor %ebp, %ebp; call pushes; add $16, %rsp; pop %rbp */
	run(load(EMIT(0, "calls",
		      "\x55\x48\x83\xec\x10\x31\xed\xe8\x34\0\0\0\x48\x83\xc4\x10\x5d" RETURN)),
	    200);
	/* push %rbp; mov %rsp, %rbp; sub $100, %rsp; and $-64, %rsp; mov %rbp, 8(%rsp); xor ... */
	run(load(EMIT(128, "realigns",
		      "\x55\x48\x89\xe5\x48\x83\xec\x64\x48\x83\xe4\xc0\x48\x89\x6c\x24\x08\x31"
		      "\xed" LOOP "\x48\x8b\x64\x24\x08\x5d" RETURN)),
	    200);
}

/* mov $64, %eax; sub %rax, %rsp; ...: only its unwind entry tells its frame's size. */
static void with_unwind_entry(void)
{
	static const char eh_frame[] =
		"\x14\0\0\0\0\0\0\0\x01zR\0\x01\x78\x10\x01\x1b\x0c\x07\x08\x90\x01\0\0"
		"\x14\0\0\0\x1c\0\0\0\xc8\xff\xff\xff\x16\0\0\0\0\x48\x0e\x48\x4d\x0e\x08\0";
	struct method method =
		EMIT(0, "opaque", "\xb8\x40\0\0\0\x48\x29\xc4" LOOP "\x48\x83\xc4\x40" RETURN);

	method.eh_frame = eh_frame;
	method.eh_frame_size = sizeof(eh_frame) - 1;
	run(load(method), 300);
}

FRAME static void compiled_ahead(void)
{
	COUNT_TO(200000);
}

static void over_own_code(void)
{
	run(load((struct method){ 1, "announced", (unsigned char *)compiled_ahead, 64 }), 300);
}

static void mistakes(void)
{
	load((struct method){ 1, NULL, arena, 8 });
	load((struct method){ 2, "empty", arena, 0 });
	load((struct method){ 3, "nowhere", (unsigned char *)4096, 8 });
	load(EMIT(8192, "readable", LOOP RETURN));
	mprotect(arena + 8192, 4096, PROT_NONE);
	load((struct method){ 100, "unreadable", arena + 8192, 8 });
	run(load(EMIT(0, "odd\x1b[31m;\"name\"\n\xff", LOOP RETURN)), 200);
}

static void serve(void)
{
	struct method earlier = load(EMIT(0, "earlier", LOOP RETURN));

	load(EMIT(64, "second", LOOP RETURN));
	if (numbers[0] && fork())
		return;
	printf("%d\n", getpid());
	fflush(stdout);
	run(earlier, 60000);
}

static void serve_from_grandchild(void)
{
	struct method earlier = load(EMIT(0, "earlier", LOOP RETURN));

	if (fork()) {
		usleep(50000);
		load(EMIT(0, "never_run", OTHER_LOOP RETURN));
	} else if (usleep(200000), !fork()) {
		dprintf(STDOUT_FILENO, "%d\n", getpid());
		run(earlier, 60000);
	}
	wait(NULL);
}

/* Loads COUNT methods of SIZE bytes, from the top down; prints the ns of each; runs some. */
static void many(void)
{
	size_t count = strtoul(numbers[0], NULL, 10), size = strtoul(numbers[1], NULL, 10);
	char(*names)[32] = calloc(count, sizeof(*names));
	struct method *methods = calloc(count, sizeof(*methods));

	for (size_t i = 0; i < count; i++) {
		snprintf(names[i], sizeof(*names), "package.Class.method%zu", i);
		methods[i] = EMIT((count - 1 - i) * size, names[i], LOOP RETURN);
		methods[i].size = (unsigned)size;
	}
	long start = cpu_microseconds();
	for (size_t i = 0; i < count; i++)
		channel->load(&methods[i]);
	printf("%.0f\n", 1000.0 * (double)(cpu_microseconds() - start) / (double)count);
	for (size_t i = 0; i < 100; i++)
		run(methods[(count - 1) * i / 99], 3);
	free(methods);
	free(names);
}

/* 720 MB in all, which is past the cap on a journal. */
static void flood(void)
{
	static char name[60000];

	memset(name, 'x', sizeof(name) - 1);
	for (int i = 0; i < 12000; i++) {
		load(EMIT(0, name, LOOP RETURN));
		usleep(200);
	}
	run(load(EMIT(0, "last", LOOP RETURN)), 300);
}

int main(int count, char **words)
{
#define SCENE(function)                                                                            \
	{                                                                                          \
#function, function                                                                \
	}
	static const struct {
		const char *name;
		void (*play)(void);
	} scenes[] = { SCENE(split),
		       SCENE(pause_and_split),
		       SCENE(split_in_memfd),
		       SCENE(reuse),
		       SCENE(quick_reuse),
		       SCENE(unloaded),
		       SCENE(late),
		       SCENE(replaced),
		       SCENE(forked),
		       SCENE(killed),
		       SCENE(patched),
		       SCENE(updated),
		       SCENE(in_parts),
		       SCENE(inlined),
		       SCENE(frames),
		       SCENE(with_unwind_entry),
		       SCENE(over_own_code),
		       SCENE(mistakes),
		       SCENE(serve),
		       SCENE(many),
		       SCENE(flood),
		       SCENE(parent_reuses),
		       SCENE(replaced_before_fork),
		       SCENE(briefly_unannounced),
		       SCENE(mapped_over),
		       SCENE(reloaded),
		       SCENE(serve_from_grandchild) };

	arena = mmap((void *)strtoul(getenv("ARENA") ?: "0", NULL, 0), 512 << 20,
		     PROT_READ | PROT_WRITE | PROT_EXEC,
		     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	for (size_t i = 0; count > 2 && i < sizeof(scenes) / sizeof(*scenes); i++) {
		if (strcmp(words[2], scenes[i].name) != 0)
			continue;
		channel = open_channel(words[1]);
		numbers = words + 3;
		scenes[i].play();
		__asm__ volatile("");
		return 0;
	}
	return 2;
}
