/* The files in which one process announces code: finding them, trusting them and following them. */
#ifndef OP_GENERATED_SOURCES_H
#define OP_GENERATED_SOURCES_H

#include "daemon/pipeline/generated/author.h"
#include "daemon/pipeline/generated/leftovers.h"
#include "daemon/pipeline/generated/method.h"
#include "daemon/pipeline/record.h"

/* What the sources of all processes have in common. */
struct op_source_context {
	const struct op_host *host;
	uint64_t refused;
	char first_refusal[256];
	size_t code_held;
	op_leftover_vec leftovers;
};

struct op_announcement {
	struct op_range times; /* the earliest and latest at which it can have been made */
	struct op_method *method;
};

/* Set the first three, and zero the rest. */
struct op_sources {
	struct op_source_context *context;
	uint32_t pid;
	uint64_t start; /* as for op_author_look_up() */

	bool has_exec;	 /* we saw it start, so it has no file of a parent */
	bool wants_map;	 /* look for a perf map until there is one */
	bool caused_map; /* our settings make it write one */
	bool empties_map;

	/* Read, and not yet taken; in order of time. Each holds a reference. */
	OP_VEC(struct op_announcement) pending;
	uint64_t read_at;
	/* Whether it writes a jitdump; the time of the newest record; whether more are held back.
	 */
	bool has_dump, lags;
	uint64_t newest;

	struct op_author author;
	OP_VEC(struct op_source *) all;
	struct op_source *map;
	ino_t refused_map;
	const struct op_runtime *logger; /* whose log in `log_folder` we caused, or NULL */
	int log_folder;
};

/* Whether a mapping of this path points to a journal or a jitdump. */
bool op_sources_is_marker(const char *path);
OP_MUST_CHECK struct op_error *op_sources_add_marked(struct op_sources *sources,
						     const struct op_record *record);

/* Whether the path of a mapping is `beacon`, and then that of a journal or a trace. */
bool op_sources_is_beacon(const char *mapped, const char *beacon);
/* The path of the file that it points to. The caller frees it; NULL when memory runs out. */
char *op_sources_marked_path(const char *mapped, const char *beacon);
/* `*fd` is -1 if it was refused. The file is removed once the process is done with it. */
OP_MUST_CHECK struct op_error *op_sources_open_trace(struct op_sources *sources, const char *path,
						     int *fd);

/* Whether a perf map for `pid` is in our own /tmp. */
bool op_sources_map_exists(uint32_t pid);

/* Whether a file's `stamp` is surely earlier than `time`, which is on the records' clock. */
bool op_sources_is_before(const struct op_sources *sources, struct statx_timestamp stamp,
			  uint64_t time);

/* Add what is new to `pending`. With `is_last`, the process has ended. */
OP_MUST_CHECK struct op_error *op_sources_read(struct op_sources *sources, bool is_last);

/* Count records as bad, and tell the host why. */
void op_sources_refuse(struct op_sources *sources, uint64_t records, const char *path,
		       const char *reason);

/* Have its journals removed, once no process has them mapped. */
OP_MUST_CHECK struct op_error *op_sources_retire_journals(struct op_sources *sources);
void op_sources_free(struct op_sources *sources);

/* Whether the process has announced code, or has run code that it may yet announce. */
static inline bool op_sources_are_read(const struct op_sources *sources)
{
	return sources->all.count || sources->wants_map;
}

#endif
