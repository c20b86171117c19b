#include "testsuite/unit/support.h"

#include <limits.h>
#include <string.h>
#include <sys/stat.h>

#include "libop/base/file.h"
#include "libop/base/folders.h"

void assert_ok_at(struct op_error *error, const char *file, int line)
{
	_assert_string_equal(error ? error->message : "no error", "no error", file, line);
}

void assert_fails(struct op_error *error, enum op_error_code code, const char *words)
{
	if (!error) {
		fail_msg("there was no error about '%s'", words);
		return;
	}
	if (!strstr(error->message, words) && !(error->remedy && strstr(error->remedy, words)))
		assert_string_equal(error->message, words);
	assert_int_equal(error->code, code);
	op_error_free(error);
}

uint64_t random_below(uint64_t limit)
{
	static unsigned short seed[3] = { 1, 2, 3 };

	return ((uint64_t)nrand48(seed) << 31 | (uint64_t)nrand48(seed)) % limit;
}

int enter_scratch(void **state)
{
	/* In memory, since ext4 waits for the disk each time that a file is written anew. */
	char *path = *state = strdup("/dev/shm/opsis-test-XXXXXX");

	return !path || !mkdtemp(path) || chdir(path);
}

int leave_scratch(void **state)
{
	OP_AUTO_FREE char *path = *state;

	op_folder_remove(path);
	return chdir("/") || !access(path, F_OK);
}

void write_file(const char *path, const void *bytes, size_t size)
{
	char folder[PATH_MAX];

	for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
		snprintf(folder, sizeof(folder), "%.*s", (int)(slash - path), path);
		mkdir(folder, 0700);
	}
	FILE *file = fopen(path, "w");
	assert_non_null(file);
	assert_int_equal(fwrite(bytes, 1, size, file), size);
	assert_int_equal(fclose(file), 0);
}

void write_text(const char *path, const char *text)
{
	write_file(path, text, strlen(text));
}
