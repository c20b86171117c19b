#include "testsuite/fuzz/fuzz.h"

#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "utils/command.h"

static char folder[] = "/dev/shm/opsis-fuzz-XXXXXX";

fuzz_target *fuzz_find(const char *name)
{
#define FUZZ_TARGET(each)                                                                          \
	if (!strcmp(name, #each))                                                                  \
		return fuzz_##each;
#include "testsuite/fuzz/targets.h"
#undef FUZZ_TARGET
	return NULL;
}

const char *fuzz_folder(void)
{
	return folder;
}

static int remove_inner(const char *path, const struct stat *status, int kind, struct FTW *place)
{
	return place->level ? remove(path) : 0;
}

static void remove_folder(void)
{
	rmdir(folder);
}

static int lowest_free_descriptor(void)
{
	OP_AUTO_CLOSE int fd = dup(STDOUT_FILENO);

	return fd;
}

bool fuzz_run(fuzz_target *target, const void *bytes, size_t size)
{
	static int home = -1;

	if (home < 0) {
		home = open(".", O_PATH | O_CLOEXEC);
		FUZZ_REQUIRE(home >= 0 && mkdtemp(folder) && !atexit(remove_folder));
		/* No input may send a look-up to a server, or to the user's own files. */
		unsetenv("DEBUGINFOD_URLS");
		setenv("HOME", folder, true);
		setenv("TMPDIR", folder, true);
	}
	int free_before = lowest_free_descriptor();
	FUZZ_REQUIRE(!chdir(folder));
	bool is_accepted = target(op_cursor_over(bytes, size, "input"));
	FUZZ_REQUIRE(!fchdir(home) && !nftw(folder, remove_inner, 16, FTW_DEPTH | FTW_PHYS));
	FUZZ_REQUIRE(lowest_free_descriptor() == free_before);
	return is_accepted;
}

/* To stdout, since the fuzzer has stderr closed. */
void fuzz_fail(const char *what, const char *file, int line)
{
	printf("# %s:%d: %s\n", file, line, what);
	fflush(stdout);
	abort();
}

void fuzz_must(struct op_error *error, const char *file, int line)
{
	if (error)
		fuzz_fail(error->message, file, line);
}

bool fuzz_accepted(struct op_error *error)
{
	FUZZ_REQUIRE(!error || (error->code != OP_ENOMEM && *error->message));
	return op_succeeded(error);
}

struct op_bytes fuzz_take(struct op_cursor *in, uint64_t size)
{
	size_t taken = (size_t)MIN(size, op_cursor_left(in));

	return (struct op_bytes){ op_cursor_bytes(in, taken) ?: (const void *)"", taken };
}

struct op_bytes fuzz_take_sized(struct op_cursor *in)
{
	return fuzz_take(in, op_cursor_varint(in));
}

bool fuzz_append(const char *path, struct op_bytes bytes)
{
	OP_AUTO_FREE char *inner = op_path_flatten(path);

	FUZZ_REQUIRE(inner);
	if (!*inner || strlen(inner) > PATH_MAX / 8)
		return false;
	for (char *slash = inner; (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = '\0';
		mkdir(inner + 1, 0700);
	}
	OP_AUTO_CLOSE int fd = open(inner + 1, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
	return fd >= 0 && op_succeeded(op_file_write(fd, path, bytes.at, bytes.size));
}

bool fuzz_command(const char *line)
{
	static const struct op_command *const commands[] = {
#define OP_COMMAND(name) &op_##name##_command,
#include "utils/commands.h"
#undef OP_COMMAND
	};
	OP_AUTO_FREE char *copy = strdup(line);
	const char *words[16] = { 0 };
	size_t index = 0;
	int count = 0;

	FUZZ_REQUIRE(copy);
	for (char *rest = copy; rest;)
		words[count++] = strsep(&rest, " ");
	while (strcmp(commands[index]->name, words[0]) != 0)
		FUZZ_REQUIRE(++index < OP_COUNT_OF(commands));
	return !op_command_run(commands[index], count, words);
}

bool fuzz_report(unsigned choice, const char *path)
{
	/* The corpus knows these by their places, so a new one goes at the end. */
	static const char *const lines[] = {
		"report",
		"report --callgraph",
		"report --regions",
		"report --images --format=json",
		"report --format=csv --debug-info --inline",
		"report --format=xml",
		"report --by=process,thread,cpu",
		"report --region=* --time=0-1",
		"export --format=folded",
		"export --format=svg",
		"export --format=html",
		"export --format=pprof",
		"export --format=firefox",
		"export --format=speedscope",
		"export --format=trace",
		"export --format=callgrind",
		"opreport --details",
		"opreport --callgraph",
		"opreport --xml",
		"annotate",
		"archive",
	};
	char line[PATH_MAX];

	snprintf(line, sizeof(line), "%s -o output --root=%s --session-dir=%s",
		 lines[choice % 32 < OP_COUNT_OF(lines) ? choice % 32 : 0], folder, path);
	return fuzz_command(line);
}
