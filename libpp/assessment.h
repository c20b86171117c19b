/* How far a profile can be trusted, and what would improve it. */
#ifndef OP_PP_ASSESSMENT_H
#define OP_PP_ASSESSMENT_H

#include "libpp/profile.h"

struct op_assessment {
	/* Of the selection: */
	uint64_t samples, named;
	uint64_t unverified; /* in copies of files that cannot be shown to be the sampled ones */
	/* Of the whole session: */
	uint64_t session_samples, lost, bad_jit_records;
	uint64_t stacks, whole, inferred; /* whole ones include the inferred */
	uint64_t wall_ns, cpu_ns;
	bool has_cpu_time;

	/* For each poor figure, its cause and its remedy. They may hold any bytes. */
	OP_VEC(const char *) notes;
	struct op_pool text;
};

/* `assessment` starts zeroed. Free it even after a failure. */
OP_MUST_CHECK struct op_error *op_assess(const struct op_profile *profile,
					 struct op_assessment *assessment);
void op_assessment_free(struct op_assessment *assessment);

/* Within libpp: how to take more samples or fewer, in the terms that the session was recorded in.
 */
const char *op_rate_advice(const struct op_session *session, bool more);

/* Within libpp: add a note, made as by printf. Yields an error, or NULL. */
#define OP_NOTE(assessment, ...)                                                                   \
	({                                                                                         \
		const char *note = op_pool_printf(&(assessment)->text, __VA_ARGS__);               \
		note ? op_vec_push(&(assessment)->notes, note) : op_error_nomem();                 \
	})

#endif
