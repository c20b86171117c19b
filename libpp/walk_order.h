/* Two orders in which to go through a walk: as trees of calls, and thread by thread. */
#ifndef OP_PP_WALK_ORDER_H
#define OP_PP_WALK_ORDER_H

#include "libpp/walk.h"

struct op_walk_call {
	uint32_t stack;
	uint32_t frame;		    /* OP_NONE in a root */
	struct op_cost self, total; /* complete when it is left */
};

/* From a group's root, which is the empty stack, to the call that is visited. */
struct op_walk_path {
	const struct op_group *group;
	OP_VEC(struct op_walk_call) calls;
};

static inline bool op_walk_path_is_root(const struct op_walk_path *path)
{
	return path->calls.count == 1;
}

struct op_walk_visitor {
	void *context;
	struct op_error *(*enter)(void *context, const struct op_walk_path *path); /* optional */
	struct op_error *(*leave)(void *context, const struct op_walk_path *path);
	/* The OP_VEC that `enter` looks its frame up in, if that is large: it is fetched ahead. */
	const void *by_frame;
	size_t element_size;
};

/* Go through the tree of each group, depth first. `by` may split by tasks and CPUs. */
OP_MUST_CHECK struct op_error *op_walk_each_call(const struct op_walk *walk, struct op_grouping by,
						 const struct op_walk_visitor *visitor);

/* One thread's samples, in order of time. */
struct op_track {
	uint32_t *at; /* indexes of the walk's samples */
	size_t count;
	struct op_cost cost;
};

struct op_tracks {
	OP_VEC(struct op_track) of_thread; /* by its id */
	op_id_vec samples;
};

/* `tracks` starts zeroed. Free it even after a failure. */
OP_MUST_CHECK struct op_error *op_walk_tracks(const struct op_walk *walk, struct op_tracks *tracks);
void op_tracks_free(struct op_tracks *tracks);

#endif
