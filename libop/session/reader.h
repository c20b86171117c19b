/* Reading a session: the epochs that are whole, also while it is being recorded. */
#ifndef OP_SESSION_READER_H
#define OP_SESSION_READER_H

#include "libop/image/search.h"
#include "libop/session/sample_file.h"

/*
 * The first four read the tasks and the images. A total has the thread and CPU of its first count.
 * Threads or CPUs stay apart if any run separates them. The others read each sample too, with its
 * stack. Samples repeat the counts, so those are then left out unless a run is an import, or all is
 * asked for.
 */
enum op_session_detail {
	OP_READ_PROGRAM_TOTALS, /* over CPUs, and a run's processes of one name and program */
	OP_READ_CPU_TOTALS,	/* over those processes */
	OP_READ_THREAD_TOTALS,	/* over CPUs */
	OP_READ_COUNTS,		/* as they are stored */
	OP_READ_TIMELINE,
	OP_READ_SAMPLES, /* and regions */
	OP_READ_REGIONS, /* all */
};

/* Read-only. Each vector is indexed by id, and every id in a row is valid. */
struct op_session {
	const char *path;
	OP_VEC(struct op_event) events;
	OP_VEC(struct op_run) runs;
	OP_VEC(struct op_sampling) samplings;
	OP_VEC(struct op_quality) qualities;
	OP_VEC(struct op_process) processes;
	OP_VEC(struct op_thread) threads;
	OP_VEC(struct op_region_name) region_names;
	OP_VEC(struct op_sample_file) images; /* with sorted symbols */
	OP_VEC(struct op_frame) frames;
	OP_VEC(struct op_stack) stacks; /* the first OP_FIRST_STACK are unused */
	OP_VEC(struct op_arc) arcs;	/* read with the stacks */

	uint32_t epoch;		  /* the last that was taken */
	uint32_t epochs_dropped;  /* because of `damaged_file` */
	const char *damaged_file; /* or NULL */
	bool being_recorded;

	struct op_search *search; /* never NULL; the opener may point it at its own */
	struct op_session_files *files;
};

/*
 * `path` is a session's own folder, such as opsis_data/current, or an archive.
 * Errors: OP_ECORRUPT if no epoch is whole, OP_EUNSUPPORTED, OP_ESYSTEM.
 */
OP_MUST_CHECK struct op_error *op_session_open(const char *path, enum op_session_detail detail,
					       struct op_session **session);
void op_session_close(struct op_session *session);
OP_DEFINE_AUTO(struct op_session *, op_session_close);

/*
 * A session in memory, for an importer to fill. It has one run, of OP_SCOPE_IMPORT, and that run's
 * quality. `path` is where its samples are, and `inputs` how the user named them.
 */
OP_MUST_CHECK struct op_error *op_session_new_import(const char *path, const char *inputs,
						     struct op_session **session);
/* For text that has to last as long as the session. */
struct op_pool *op_session_text(const struct op_session *session);
/* The last step of filling one. */
OP_MUST_CHECK struct op_error *op_session_sort_symbols(struct op_session *session);

/* Open a file in the session's folder, or its archive. `*fd` is -1 if there is none. */
OP_MUST_CHECK struct op_error *op_session_open_own_file(const struct op_session *session,
							const char *name, int *fd);

typedef struct op_error *op_sample_visitor(void *context, const struct op_sample *sample);

/* Call `visit` with each sample, roughly in order of time. Needs OP_READ_TIMELINE. */
OP_MUST_CHECK struct op_error *op_session_each_sample(const struct op_session *session,
						      op_sample_visitor *visit, void *context);

struct op_region_visitor {
	void *context;
	struct op_error *(*region)(void *context, const struct op_region *region);
	struct op_error *(*instant)(void *context, const struct op_instant *instant);
};

/* The same for regions, by their ends, and instants. Needs OP_READ_SAMPLES. */
OP_MUST_CHECK struct op_error *op_session_each_region(const struct op_session *session,
						      const struct op_region_visitor *visitor);

static inline const struct op_run *op_session_run_of(const struct op_session *session,
						     uint32_t thread)
{
	return &session->runs.at[session->processes.at[session->threads.at[thread].process].run];
}

/*
 * How many bytes of a file (enum op_session_file) belong to the epochs that were taken. False if
 * they cannot be parted from later ones.
 */
bool op_session_whole_size(const struct op_session *session, uint32_t file, uint64_t *size);

/* A file as it was read, with any later epochs. Private to libop/session. */
const struct op_block_file *op_session_stored_file(const struct op_session *session, uint32_t file);

#endif
