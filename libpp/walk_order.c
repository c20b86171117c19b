#include "libpp/walk_order.h"

struct touring {
	const struct op_walk *walk;
	const struct op_walk_visitor *visitor;
	struct op_groups groups;
	/* A start is a group paired with a stack's number; an end, the stack with its sample. */
	op_range_vec stops;
	struct op_walk_path path;
	op_id_vec descent;
};

static void touring_free(struct touring *touring)
{
	op_groups_free(&touring->groups);
	op_vec_free(&touring->stops);
	op_vec_free(&touring->path.calls);
	op_vec_free(&touring->descent);
}

/* Number each node after its descendants, so that every subtree is one run of numbers. */
static struct op_error *number_nodes(const struct op_trie *trie, op_id_vec *numbers)
{
	const struct op_trie_node *nodes = trie->nodes.at;

	OP_TRY(op_vec_extend(numbers, trie->nodes.count));
	/* Each is first a count of descendants, and then the number for the next of them. */
	uint32_t *at = numbers->at;
	for (size_t i = numbers->count; --i;)
		at[nodes[i].parent] += at[i] + 1;
	at[OP_EMPTY_STACK] = 0;
	for (size_t i = 1; i < numbers->count; i++) {
		uint32_t descendants = OP_EXCHANGE(at[i], at[nodes[i].parent]);

		at[nodes[i].parent] += descendants + 1;
	}
	return NULL;
}

static struct op_error *list_stops(struct touring *touring)
{
	OP_AUTO_VEC op_id_vec numbers = { 0 };
	const struct op_walk *walk = touring->walk;

	OP_TRY(number_nodes(&walk->stacks, &numbers));
	OP_TRY(op_vec_reserve(&touring->stops, walk->samples.count));
	for (uint32_t i = 0; i < walk->samples.count; i++) {
		const struct op_walk_sample *sample = &walk->samples.at[i];
		struct op_hit hit = { sample->thread, sample->cpu, sample->event };
		uint32_t group;

		OP_TRY(op_groups_find(&touring->groups, &hit, &group));
		op_cost_add(&touring->groups.all.at[group].cost, sample->cost);
		OP_TRY(op_vec_push(&touring->stops,
				   (struct op_range){ op_pair(group, numbers.at[sample->stack]),
						      op_pair(sample->stack, i) }));
	}
	return NULL;
}

static struct op_error *enter(struct touring *touring, uint32_t stack)
{
	const struct op_walk_visitor *visitor = touring->visitor;
	struct op_walk_call call = { stack, touring->walk->stacks.nodes.at[stack].label };

	OP_TRY(op_vec_push(&touring->path.calls, call));
	return visitor->enter ? visitor->enter(visitor->context, &touring->path) : NULL;
}

static struct op_error *leave(struct touring *touring)
{
	struct op_walk_call *call = op_vec_last(&touring->path.calls);

	op_cost_add(&call->total, call->self);
	OP_TRY(touring->visitor->leave(touring->visitor->context, &touring->path));
	if (--touring->path.calls.count)
		op_cost_add(&call[-1].total, call->total);
	return NULL;
}

static struct op_error *leave_all(struct touring *touring)
{
	while (touring->path.calls.count)
		OP_TRY(leave(touring));
	return NULL;
}

/* Ids fall towards the root, so the higher of two stacks is not their common ancestor. */
static struct op_error *move_to(struct touring *touring, uint32_t stack)
{
	op_id_vec *descent = &touring->descent;

	for (uint32_t here; (here = op_vec_last(&touring->path.calls)->stack) != stack;) {
		if (here > stack) {
			OP_TRY(leave(touring));
		} else {
			OP_TRY(op_vec_push(descent, stack));
			stack = touring->walk->stacks.nodes.at[stack].parent;
		}
	}
	while (descent->count)
		OP_TRY(enter(touring, descent->at[--descent->count]));
	return NULL;
}

/* Stops are all over memory, and waiting for each would take most of the time. */
static inline __attribute__((always_inline)) void prefetch(const struct touring *touring,
							   const struct op_range *stop)
{
	enum {
		AHEAD = 8,
		CALLERS_AHEAD = 6,
	};
	const struct op_trie_node *nodes = touring->walk->stacks.nodes.at;
	const struct op_walk_visitor *visitor = touring->visitor;

	if (op_vec_last(&touring->stops) - stop < AHEAD)
		return;
	const struct op_cost *cost = &touring->walk->samples.at[(uint32_t)stop[AHEAD].end].cost;

	__builtin_prefetch(&cost->samples);
	__builtin_prefetch(&cost->weight);
	__builtin_prefetch(&nodes[stop[AHEAD].end >> 32]);

	/* A stack's callers are mostly the nodes just before it, and so have come with it. */
	uint32_t stack = (uint32_t)(stop[AHEAD / 2].end >> 32);
	const char *by_frame = NULL;
	if (visitor->by_frame)
		memcpy(&by_frame, visitor->by_frame, sizeof(by_frame));
	for (int i = 0; by_frame && i < CALLERS_AHEAD && stack != OP_EMPTY_STACK; i++) {
		__builtin_prefetch(by_frame + nodes[stack].label * visitor->element_size);
		stack = nodes[stack].parent == stack - 1 ? stack - 1 : OP_EMPTY_STACK;
	}
}

struct op_error *op_walk_each_call(const struct op_walk *walk, struct op_grouping by,
				   const struct op_walk_visitor *visitor)
{
	OP_AUTO_CLEAR(touring_free)
	struct touring touring = { walk, visitor, { .session = walk->profile.session, .by = by } };

	OP_TRY(list_stops(&touring));
	OP_TRY(op_ranges_sort(&touring.stops));
	op_vec_each(stop, &touring.stops) {
		const struct op_group *group = &touring.groups.all.at[stop->start >> 32];

		prefetch(&touring, stop);
		if (group != touring.path.group) {
			OP_TRY(leave_all(&touring));
			touring.path.group = group;
			OP_TRY(enter(&touring, OP_EMPTY_STACK));
		}
		OP_TRY(move_to(&touring, (uint32_t)(stop->end >> 32)));
		op_cost_add(&op_vec_last(&touring.path.calls)->self,
			    walk->samples.at[(uint32_t)stop->end].cost);
	}
	return leave_all(&touring);
}

struct op_error *op_walk_tracks(const struct op_walk *walk, struct op_tracks *tracks)
{
	OP_TRY(op_vec_extend(&tracks->of_thread, walk->profile.session->threads.count));
	OP_TRY(op_vec_extend(&tracks->samples, walk->samples.count));
	op_vec_each(sample, &walk->samples)
		tracks->of_thread.at[sample->thread].count++;

	uint32_t *room = tracks->samples.at;
	op_vec_each(track, &tracks->of_thread) {
		track->at = room;
		room += OP_EXCHANGE(track->count, 0);
	}
	for (uint32_t i = 0; i < walk->samples.count; i++) {
		struct op_track *track = &tracks->of_thread.at[walk->samples.at[i].thread];

		track->at[track->count++] = i;
		op_cost_add(&track->cost, walk->samples.at[i].cost);
	}
	return NULL;
}

void op_tracks_free(struct op_tracks *tracks)
{
	op_vec_free(&tracks->of_thread);
	op_vec_free(&tracks->samples);
}
