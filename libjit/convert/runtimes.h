/* The runtimes that generate code, and what each needs in order to announce it. */
#ifndef OP_CONVERT_RUNTIMES_H
#define OP_CONVERT_RUNTIMES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct op_runtime_setting {
	const char *variable;
	const char *value; /* a path among the agents, with `is_agent`; NULL for nothing */
	bool is_agent;
	/* Ours goes before the user's value, joined by this. With 0, the user's stands alone. */
	char separator;
	bool keeps_default; /* an empty item in the list stands for the runtime's own default */
};

enum op_runtime_id {
	OP_RUNTIME_IJIT,
	OP_RUNTIME_ITT,
	OP_RUNTIME_NODE,
	OP_RUNTIME_JAVA,
	OP_RUNTIME_PHP,
	OP_RUNTIME_DOTNET,
	OP_RUNTIME_ERLANG,
	OP_RUNTIME_JULIA,
	OP_RUNTIME_NUMBA,
	OP_RUNTIME_PYTHON,
	OP_RUNTIME_OPROFILE,
	OP_RUNTIME_COUNT,
};

struct op_runtime {
	const char *name; /* for --jit */
	bool by_default;
	struct op_runtime_setting settings[2]; /* the others are made only with the first */
	/* Patterns for the names of its program or library. */
	const char *files[5];
	/* Why code may lack names, and what to do: without our settings, and with them. */
	const char *advice, *advice_when_set;

	const char *spoiled_options; /* that fail with our settings; parted by | */

	bool writes_map;	 /* its first setting causes /tmp/perf-PID.map */
	bool empties_map;	 /* it does not append to one that is there */
	const char *map_options; /* with any of these, parted by |, that file is the user's own */
	/* Likewise for a log in its working folder, named this, its pid and that. */
	const char *log_prefix, *log_suffix, *log_options;

	/* Its code is jumped to from this function, and runs in its frame. */
	const char *host_function;
	const char *hosted_methods; /* an extended pattern for fnmatch() */
};

extern const struct op_runtime op_runtimes[OP_RUNTIME_COUNT];

/* A bit for each id. */
typedef uint32_t op_runtime_set;

static inline op_runtime_set op_runtime_bit(const struct op_runtime *runtime)
{
	return UINT32_C(1) << (runtime - op_runtimes);
}

op_runtime_set op_runtimes_by_default(void);

/* Each is NULL if there is none. */
const struct op_runtime *op_runtime_named(const char *name);
const struct op_runtime *op_runtime_of_file(const char *path);

/* Whether `text` holds any of `options`, which are parted by |, or NULL. */
bool op_has_option(const char *text, const char *options);

#endif
