/* What the fuzz targets share. doc/fuzzing.md says how to run them. */
#ifndef FUZZ_FUZZ_H
#define FUZZ_FUZZ_H

#include "libop/base/cursor.h"
#include "libop/base/file.h"
#include "libop/base/pool.h"

/*
 * A target takes any bytes, and aborts at a fault. It returns whether they got through the parser
 * to a result, which shows that a seed is still sound.
 */
typedef bool fuzz_target(struct op_cursor in);

#define FUZZ_TARGET(name) fuzz_target fuzz_##name;
#include "testsuite/fuzz/targets.h"
#undef FUZZ_TARGET

/* NULL if none has that name. */
fuzz_target *fuzz_find(const char *name);

/* Run it in an empty working folder, which is in memory. */
bool fuzz_run(fuzz_target *target, const void *bytes, size_t size);

/* The absolute path of that folder. */
const char *fuzz_folder(void);

/* For what no input may cause. */
#define FUZZ_REQUIRE(condition) ((condition) ? (void)0 : fuzz_fail(#condition, __FILE__, __LINE__))
#define FUZZ_MUST(call) fuzz_must(call, __FILE__, __LINE__)
_Noreturn void fuzz_fail(const char *what, const char *file, int line);
void fuzz_must(struct op_error *error, const char *file, int line);

/* Like op_succeeded(), but small input is never a reason to run out of memory. */
bool fuzz_accepted(struct op_error *error);

/* Up to `size` bytes: fewer at the end of the input. */
struct op_bytes fuzz_take(struct op_cursor *in, uint64_t size);

/* As many as the number before them says. */
struct op_bytes fuzz_take_sized(struct op_cursor *in);

/* Add to the file at `path`, and make it and its folders if need be. False for a bad path. */
bool fuzz_append(const char *path, struct op_bytes bytes);

static inline struct op_bytes fuzz_bytes_of(const struct op_buffer *buffer)
{
	FUZZ_MUST(op_buffer_check(buffer));
	return (struct op_bytes){ buffer->bytes, buffer->size };
}

/* Whether `opsis LINE` succeeds. `line` is split at spaces. */
bool fuzz_command(const char *line);

/* The same for the reading command that `choice` picks, on the session at `path`. */
bool fuzz_report(unsigned choice, const char *path);

#endif
