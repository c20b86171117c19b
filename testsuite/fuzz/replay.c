/*
 * The test that runs each target on its corpus. An input named seed-* must be accepted.
 * With the arguments TARGET FILE..., it runs those and says which were.
 */
#include "config.h"

#include <sys/resource.h>

#include "testsuite/fuzz/fuzz.h"

enum {
	MOST_ADDED_KB = 200 << 10
};

struct replay {
	fuzz_target *target;
	unsigned seeds, refused_seeds;
};

static long peak_kb(void)
{
	struct rusage usage;

	getrusage(RUSAGE_SELF, &usage);
	return usage.ru_maxrss;
}

static bool run_file(fuzz_target *target, const char *path)
{
	OP_AUTO_BUFFER struct op_buffer bytes = { 0 };
	OP_AUTO_CLOSE int fd = -1;

	fprintf(stderr, "# %s\n", path);
	FUZZ_MUST(op_file_open_regular(path, &fd));
	FUZZ_MUST(op_file_read_rest(fd, path, &bytes));
	long before = peak_kb();
	bool is_accepted = fuzz_run(target, bytes.bytes, bytes.size);
	FUZZ_REQUIRE(peak_kb() - before < MOST_ADDED_KB);
	return is_accepted;
}

static struct op_error *replay_file(void *context, const char *path)
{
	struct replay *replay = context;
	bool is_accepted = run_file(replay->target, path);

	if (strncmp(op_path_base(path), "seed-", strlen("seed-")) != 0)
		return NULL;
	replay->seeds++;
	replay->refused_seeds += !is_accepted;
	if (!is_accepted)
		printf("# %s was refused\n", path);
	return NULL;
}

static void replay_corpus(void)
{
	static const char *const names[] = {
#define FUZZ_TARGET(name) #name,
#include "testsuite/fuzz/targets.h"
#undef FUZZ_TARGET
	};

	printf("1..%zu\n", OP_COUNT_OF(names));
	for (size_t i = 0; i < OP_COUNT_OF(names); i++) {
		struct replay replay = { fuzz_find(names[i]) };
		OP_AUTO_FREE char *folder = NULL;

#ifndef HAVE_LIBIPT
		if (replay.target == fuzz_pt) {
			printf("ok %zu - %s # SKIP needs libipt\n", i + 1, names[i]);
			continue;
		}
#endif
		FUZZ_REQUIRE(asprintf(&folder, "%s/testsuite/fuzz/corpus/%s",
				      getenv("srcdir") ?: ".", names[i]) > 0);
		FUZZ_MUST(op_file_walk(folder, OP_WALK_ALL, replay_file, &replay));
		printf("%s %zu - %s\n", replay.seeds && !replay.refused_seeds ? "ok" : "not ok",
		       i + 1, names[i]);
		fflush(stdout);
	}
}

int main(int count, char **words)
{
	fuzz_target *target = count > 1 ? fuzz_find(words[1]) : NULL;

	FUZZ_REQUIRE(target || count < 2);
	if (!target)
		replay_corpus();
	for (int i = 2; i < count; i++)
		printf("%s %s\n", run_file(target, words[i]) ? "accepted" : "refused", words[i]);
	return 0;
}
