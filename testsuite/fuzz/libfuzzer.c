/* libFuzzer's entry points. One program has all targets, and $FUZZ_TARGET picks one. */
#include <signal.h>
#include <sys/time.h>

#include "testsuite/fuzz/fuzz.h"

/* libFuzzer's own timeout is by the clock, which says little on a busy machine. */
enum {
	CPU_SECONDS_PER_INPUT = 5
};

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);
const char *__lsan_default_suppressions(void); // NOLINT(bugprone-reserved-identifier)

/* They lose a few bytes on some damaged images, whatever their caller does. */
const char *__lsan_default_suppressions(void) // NOLINT(bugprone-reserved-identifier)
{
	return "leak:libelf.so\nleak:libdw.so\n";
}

static void time_out(int number)
{
	static const char words[] = "# the input takes too long\n";

	(void)!write(STDOUT_FILENO, words, sizeof(words) - 1);
	abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	static fuzz_target *target;

	if (!target) {
		FUZZ_REQUIRE(target = fuzz_find(getenv("FUZZ_TARGET") ?: ""));
		signal(SIGPROF, time_out);
	}
	setitimer(ITIMER_PROF, &(struct itimerval){ .it_value = { CPU_SECONDS_PER_INPUT } }, NULL);
	fuzz_run(target, bytes, size);
	setitimer(ITIMER_PROF, &(struct itimerval){ 0 }, NULL);
	return 0;
}
