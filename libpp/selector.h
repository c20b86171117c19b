/* Which samples a report is about. Filters and profile specifications both come to this. */
#ifndef OP_PP_SELECTOR_H
#define OP_PP_SELECTOR_H

#include "libop/base/parse.h"
#include "libop/session/reader.h"

enum op_tag {
	OP_TAG_PROCESS,	  /* pids or name patterns */
	OP_TAG_THREAD,	  /* tids or name patterns */
	OP_TAG_CPU,	  /* numbers and ranges */
	OP_TAG_EVENT,	  /* name patterns */
	OP_TAG_TIME,	  /* FROM-TO since the start of the run; either may be left out */
	OP_TAG_IMAGE,	  /* patterns for the sampled image */
	OP_TAG_PROGRAM,	  /* patterns for the process's executable */
	OP_TAG_EITHER,	  /* patterns for one or the other */
	OP_TAG_NEITHER,	  /* patterns that neither may match */
	OP_TAG_REGION,	  /* name patterns; libpp/regions.c applies these */
	OP_TAG_COUNT,	  /* numbers: an event's period */
	OP_TAG_UNIT_MASK, /* numbers */
	OP_TAGS,
};

struct op_criterion {
	OP_VEC(const char *) patterns;
	op_range_vec ranges;
};

/* A sample must match one value of each tag that has any. A zeroed selector takes everything. */
struct op_selector {
	struct op_criterion tags[OP_TAGS];
	uint64_t least_duration; /* of the regions that count, or 0 */
	struct op_pool text;
};

/* Add a comma-separated list of values. Errors: OP_EUSAGE. */
OP_MUST_CHECK struct op_error *op_selector_add(struct op_selector *selector, enum op_tag tag,
					       const char *values);

/* Add a word of a profile specification: TAG:VALUES, or a pattern for a program or library. */
OP_MUST_CHECK struct op_error *op_selector_add_word(struct op_selector *selector, const char *word);

bool op_selector_knows_tag(const char *word);

bool op_selector_has(const struct op_selector *selector, enum op_tag tag);
bool op_selector_takes_region(const struct op_selector *selector, const char *name);

static inline bool op_selector_needs_regions(const struct op_selector *selector)
{
	return selector->least_duration || op_selector_has(selector, OP_TAG_REGION);
}

void op_selector_free(struct op_selector *selector);

/* A sample or a count, as far as selecting and grouping go. */
struct op_hit {
	uint32_t thread, cpu, event;
	struct op_frame leaf;
	uint64_t time; /* since the start of its run; only the timeline has it */
};

struct op_hit op_hit_of_sample(const struct op_session *session, const struct op_sample *sample);

/* Whether it is in its process's own program, and not in a library or the kernel. */
bool op_hit_is_in_program(const struct op_session *session, const struct op_hit *hit);

/* A selector applied to one session. */
struct op_selection {
	const struct op_selector *selector;
	unsigned *thread_tags, *image_tags; /* a bit for each tag that matches */
	bool *events;			    /* for each run, a row with each event */
	const bool **thread_events;	    /* the row of its run */
	unsigned required;
};

/* Errors: OP_ENOTFOUND if an event is asked for that the session lacks. Free it even then. */
OP_MUST_CHECK struct op_error *op_selection_init(struct op_selection *selection,
						 const struct op_selector *selector,
						 const struct op_session *session);
void op_selection_free(struct op_selection *selection);
bool op_selection_takes(const struct op_selection *selection, const struct op_hit *hit);
/* By the thread and the time alone. */
bool op_selection_takes_moment(const struct op_selection *selection, uint32_t thread,
			       uint64_t time);

#endif
