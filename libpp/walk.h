/*
 * A session's selected samples one by one, with their stacks: what every export is written from.
 *
 * Times are nanoseconds from the start of the first run. Runs follow each other without a gap.
 */
#ifndef OP_PP_WALK_H
#define OP_PP_WALK_H

#include "libpp/profile.h"
#include "libpp/trie.h"

enum op_code_kind {
	OP_CODE_NATIVE,
	OP_CODE_KERNEL,
	OP_CODE_JIT,
	OP_CODE_EMBEDDED,
	OP_CODE_UNKNOWN, /* in no known mapping, or OP_TRUNCATED */
	OP_CODE_KINDS,
};

/* What tells one frame from another. */
enum op_grain {
	OP_GRAIN_FUNCTION,
	OP_GRAIN_ADDRESS, /* and the depth of inlining there */
};

/*
 * By function, it describes the place with the lowest line that was met. By address, the frames of
 * one address have consecutive ids, the outermost first.
 */
struct op_walk_frame {
	struct op_place place; /* see op_profile_function(); file and line need `places.lines` */
	struct op_frame code;  /* its image is OP_NONE for OP_TRUNCATED */
	struct op_image_addr address; /* as objdump shows it; the offset, if that is not known */
	enum op_code_kind kind;
	uint32_t inline_depth; /* 0 unless it was inlined in the frame above */
};

/* Whether `a` has the lower line. Line 0 is unknown, and wraps around to come last. */
static inline bool op_walk_frame_is_above(const struct op_walk_frame *a,
					  const struct op_walk_frame *b)
{
	return a->place.line - 1 < b->place.line - 1;
}

struct op_walk_sample {
	uint64_t time;	     /* 0 for an imported count */
	struct op_cost cost; /* one sample, unless it is an imported count */
	uint32_t thread, event, cpu;
	uint32_t stack;
};

/* The stack with no frames, of which all others are descendants. No sample has it. */
enum {
	OP_EMPTY_STACK = 0
};

struct op_walk {
	struct op_profile profile; /* the flat profile of the same samples; a section per event */
	OP_VEC(struct op_walk_frame) frames;
	/*
	 * A stack is a node: its parent, plus the frame that is its label. By function each is
	 * there once. By address there may be twins, such as a whole stack and an inferred one.
	 */
	struct op_trie stacks;
	OP_VEC(struct op_walk_sample) samples; /* in order of time */
	OP_VEC(uint64_t) run_starts;
	uint64_t duration;
	bool has_times; /* no sample is an imported count */
};

/*
 * `walk` starts zeroed; free it even after a failure. It borrows `session`, which must have been
 * read with OP_READ_SAMPLES, and `query`, whose view it sets.
 */
OP_MUST_CHECK struct op_error *op_walk_populate(struct op_walk *walk,
						const struct op_session *session,
						struct op_query *query, enum op_grain grain);
void op_walk_free(struct op_walk *walk);

/* Replace `frames` with those of `stack`, the innermost first. */
OP_MUST_CHECK struct op_error *op_walk_frames_of(const struct op_walk *walk, uint32_t stack,
						 op_id_vec *frames);

/* A region, a marker, or a counter's new value: `name->kind` tells which. */
struct op_walk_region {
	const struct op_region_name *name;
	uint32_t thread;
	uint64_t start, duration;
	double value; /* a counter's */
	bool is_process_wide;
};

typedef struct op_error *op_walk_region_visitor(void *context, const struct op_walk_region *region);

/* Visit those that `report --regions` would count, roughly in order of their ends. */
OP_MUST_CHECK struct op_error *op_walk_each_region(const struct op_walk *walk,
						   op_walk_region_visitor *visit, void *context);

/* "native", "kernel", "JIT", "embedded" or "unknown". */
const char *op_code_kind_name(enum op_code_kind kind);

#endif
