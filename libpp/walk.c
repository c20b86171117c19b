#include "libpp/walk.h"

#include <sys/param.h>

enum {
	PREFETCH_DISTANCE = 24
};

/* The frames that one address stands for. Most have only the first. */
struct chain {
	uint32_t first;
	uint32_t inlined; /* where the rest start in `inlined_frames`, or OP_NONE */
};

struct building {
	struct op_walk *walk;
	const struct op_session *session;
	enum op_grain grain;
	OP_VEC(struct chain) chains; /* by the session's frame */
	op_id_vec inlined_frames;    /* runs that end with OP_NONE */
	struct op_place_map frame_ids;
	OP_VEC(struct op_frame) counted_places; /* of imported counts, in their order */
	op_id_vec stack_of;			/* by the session's stack */
};

static void building_free(struct building *building)
{
	op_vec_free(&building->chains);
	op_vec_free(&building->inlined_frames);
	op_place_map_free(&building->frame_ids);
	op_vec_free(&building->counted_places);
	op_vec_free(&building->stack_of);
}

const char *op_code_kind_name(enum op_code_kind kind)
{
	static const char *const names[] = { "native", "kernel", "JIT", "embedded", "unknown" };

	return names[kind];
}

static enum op_code_kind kind_of(const struct op_image_header *header)
{
	switch (header->kind) {
	case OP_IMAGE_KERNEL:
	case OP_IMAGE_KERNEL_MODULE:
		return OP_CODE_KERNEL;
	case OP_IMAGE_ANONYMOUS:
	case OP_IMAGE_GENERATED:
		return OP_CODE_JIT;
	case OP_IMAGE_UNMAPPED:
		return OP_CODE_UNKNOWN;
	default:
		return header->embedded_offset || *header->member ? OP_CODE_EMBEDDED
								  : OP_CODE_NATIVE;
	}
}

static struct op_error *add_frame(struct building *building, const struct op_walk_frame *frame,
				  uint32_t *id)
{
	struct op_walk *walk = building->walk;
	struct op_place_key key = { OP_NONE, frame->place.function };
	uint32_t *known;

	/* The session's frames are distinct already; only imported counts repeat a place. */
	if (building->grain == OP_GRAIN_ADDRESS && walk->has_times &&
	    frame->code.image != OP_NONE) {
		*id = (uint32_t)walk->frames.count;
		return op_vec_push(&walk->frames, *frame);
	}
	if (building->grain == OP_GRAIN_ADDRESS)
		key = (struct op_place_key){ op_pair(frame->code.image, frame->inline_depth),
					     frame->code.offset.value };
	OP_TRY(op_place_map_slot(&building->frame_ids, key, (uint32_t)walk->frames.count, &known));
	*id = *known;
	if (*id == walk->frames.count)
		return op_vec_push(&walk->frames, *frame);
	if (op_walk_frame_is_above(frame, &walk->frames.at[*id]))
		walk->frames.at[*id] = *frame;
	return NULL;
}

static struct op_error *add_chain(struct building *building, struct op_frame code,
				  struct chain *chain)
{
	const struct op_sample_file *image = &building->session->images.at[code.image];
	struct op_walk_frame frame = { .code = code,
				       .address = { code.offset.value },
				       .kind = kind_of(&image->header) };
	struct op_place_chain places;

	op_segments_address(&image->segments, code.offset, &frame.address);
	OP_TRY(op_places_find(&building->walk->profile.places, code, &places));
	frame.place = places.at[0];
	OP_TRY(add_frame(building, &frame, &chain->first));
	chain->inlined = places.count > 1 ? (uint32_t)building->inlined_frames.count : OP_NONE;
	while (++frame.inline_depth < places.count) {
		uint32_t id;

		frame.place = places.at[frame.inline_depth];
		OP_TRY(add_frame(building, &frame, &id));
		OP_TRY(op_vec_push(&building->inlined_frames, id));
	}
	return places.count > 1 ? op_vec_push(&building->inlined_frames, OP_NONE) : NULL;
}

typedef struct op_error *trie_step(struct op_trie *trie, uint32_t label, uint32_t *node);

static struct op_error *descend(struct building *building, struct chain chain, trie_step *step,
				uint32_t *stack)
{
	const uint32_t *inlined = building->inlined_frames.at;

	OP_TRY(step(&building->walk->stacks, chain.first, stack));
	for (uint32_t i = chain.inlined; i != OP_NONE && inlined[i] != OP_NONE; i++)
		OP_TRY(step(&building->walk->stacks, inlined[i], stack));
	return NULL;
}

static struct op_error *root_for(struct building *building, enum op_ending ending, uint32_t *stack)
{
	struct op_walk_frame truncated = { .place.file = "",
					   .code.image = OP_NONE,
					   .kind = OP_CODE_UNKNOWN };
	uint32_t frame;

	*stack = OP_EMPTY_STACK;
	OP_TRY(op_places_of_ending(&building->walk->profile.places, ending,
				   &truncated.place.function));
	if (truncated.place.function == OP_NONE)
		return NULL;
	OP_TRY(add_frame(building, &truncated, &frame));
	return op_trie_descend(&building->walk->stacks, frame, stack);
}

/* Make `stack_of` and `chains` non-zero for all that the samples need. */
static struct op_error *mark_needed(struct building *building)
{
	const struct op_session *session = building->session;

	OP_TRY(op_vec_extend(&building->chains, session->frames.count));
	OP_TRY(op_vec_extend(&building->stack_of, session->stacks.count));
	uint32_t *needed = building->stack_of.at;
	op_vec_each(sample, &building->walk->samples) {
		if (sample->stack != OP_NONE)
			needed[sample->stack] = true;
	}
	for (size_t i = session->stacks.count; i-- > OP_FIRST_STACK;) {
		if (needed[i])
			needed[session->stacks.at[i].parent] =
				building->chains.at[session->stacks.at[i].frame].first = true;
	}
	return NULL;
}

/* In the order of their ids: a parent is then ready, and memory is read in sequence. */
static struct op_error *place_stacks(struct building *building)
{
	const struct op_session *session = building->session;
	/* The session's stacks already differ by address. */
	trie_step *step = building->grain == OP_GRAIN_ADDRESS ? op_trie_append : op_trie_descend;

	OP_TRY(mark_needed(building));
	for (size_t i = 0; i < session->frames.count; i++)
		if (building->chains.at[i].first)
			OP_TRY(add_chain(building, session->frames.at[i], &building->chains.at[i]));

	uint32_t *stack_of = building->stack_of.at;
	for (uint32_t ending = 0; ending < OP_FIRST_STACK; ending++)
		if (stack_of[ending])
			OP_TRY(root_for(building, ending, &stack_of[ending]));
	for (size_t i = OP_FIRST_STACK; i < session->stacks.count; i++) {
		if (!stack_of[i])
			continue;
		if (i + PREFETCH_DISTANCE < session->stacks.count) {
			const struct op_stack *later = &session->stacks.at[i + PREFETCH_DISTANCE];

			__builtin_prefetch(&building->chains.at[later->frame]);
			__builtin_prefetch(&stack_of[later->parent]);
		}
		stack_of[i] = stack_of[session->stacks.at[i].parent];
		OP_TRY(descend(building, building->chains.at[session->stacks.at[i].frame], step,
			       &stack_of[i]));
	}
	return NULL;
}

static struct op_error *place_count(struct building *building, struct op_frame code,
				    uint32_t *stack)
{
	struct chain chain;

	OP_TRY(root_for(building, OP_END_NOT_RECORDED, stack));
	OP_TRY(add_chain(building, code, &chain));
	return descend(building, chain, op_trie_descend, stack);
}

/* Turn the ids of the session's stacks into those of the walk's. */
static struct op_error *place_samples(struct building *building)
{
	size_t counts = 0;

	OP_TRY(op_trie_init(&building->walk->stacks, 1));
	OP_TRY(place_stacks(building));
	op_vec_each(sample, &building->walk->samples) {
		if (sample->stack == OP_NONE)
			OP_TRY(place_count(building, building->counted_places.at[counts++],
					   &sample->stack));
		else
			sample->stack = building->stack_of.at[sample->stack];
	}
	op_trie_seal(&building->walk->stacks);
	return NULL;
}

static struct op_error *keep_sample(void *context, const struct op_hit *hit, struct op_cost cost,
				    uint32_t stack)
{
	struct building *building = context;
	struct op_walk *walk = building->walk;
	struct op_walk_sample sample = { 0, cost, hit->thread, hit->event, hit->cpu, stack };

	if (stack == OP_NONE) {
		walk->has_times = false;
		OP_TRY(op_vec_push(&building->counted_places, hit->leaf));
	} else {
		/* A sample from before its run's start has wrapped around. */
		sample.time =
			walk->run_starts.at[op_session_run_of(building->session, hit->thread)->id] +
			(hit->time > INT64_MAX ? 0 : hit->time);
		walk->duration = MAX(walk->duration, sample.time);
	}
	return op_vec_push(&walk->samples, sample);
}

static struct op_error *gather(struct op_walk *walk, const struct op_session *session,
			       struct op_query *query, enum op_grain grain)
{
	OP_AUTO_CLEAR(building_free) struct building building = { walk, session, grain };

	query->view = OP_VIEW_SAMPLES;
	query->observer = (struct op_observer){ keep_sample, &building };
	struct op_error *error = op_profile_populate(&walk->profile, session, query);
	query->observer = (struct op_observer){ 0 };
	return error ? error : place_samples(&building);
}

struct op_error *op_walk_populate(struct op_walk *walk, const struct op_session *session,
				  struct op_query *query, enum op_grain grain)
{
	walk->has_times = true;
	op_vec_each(run, &session->runs) {
		OP_TRY(op_vec_push(&walk->run_starts, walk->duration));
		walk->duration += run->wall_ns;
	}
	OP_TRY(gather(walk, session, query, grain));
	return op_ranges_sort(&walk->samples);
}

void op_walk_free(struct op_walk *walk)
{
	op_profile_free(&walk->profile);
	op_vec_free(&walk->frames);
	op_trie_free(&walk->stacks);
	op_vec_free(&walk->samples);
	op_vec_free(&walk->run_starts);
}

struct op_error *op_walk_frames_of(const struct op_walk *walk, uint32_t stack, op_id_vec *frames)
{
	const struct op_trie_node *nodes = walk->stacks.nodes.at;

	for (frames->count = 0; stack != OP_EMPTY_STACK; stack = nodes[stack].parent)
		OP_TRY(op_vec_push(frames, nodes[stack].label));
	return NULL;
}
