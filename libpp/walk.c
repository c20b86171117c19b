#include "libpp/walk.h"

#include <sys/param.h>

struct building {
	struct op_walk *walk;
	const struct op_session *session;
	enum op_grain grain;
	bool has_stacks;	/* then a sample from a run without them must not pass for a root */
	op_range_vec chains;	/* by the session's frame: which of `chain_frames` it stands for */
	op_id_vec chain_frames; /* ids of the walk's frames */
	struct op_place_map frame_ids;
	OP_VEC(struct op_frame) counted_places; /* of imported counts, in their order */
	op_id_vec stack_of; /* by the session's stack; OP_EMPTY_STACK until it is known */
	op_id_vec unplaced;
};

static void building_free(struct building *building)
{
	op_vec_free(&building->chains);
	op_vec_free(&building->chain_frames);
	op_place_map_free(&building->frame_ids);
	op_vec_free(&building->counted_places);
	op_vec_free(&building->stack_of);
	op_vec_free(&building->unplaced);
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

/* Append to `chain_frames` the function at `code`, and the calls inlined there. */
static struct op_error *add_chain(struct building *building, struct op_frame code,
				  struct op_range *added)
{
	const struct op_sample_file *image = &building->session->images.at[code.image];
	struct op_walk_frame frame = { .code = code,
				       .address = { code.offset.value },
				       .kind = kind_of(&image->header) };
	struct op_place_chain chain;

	op_segments_address(&image->segments, code.offset, &frame.address);
	OP_TRY(op_places_find(&building->walk->profile.places, code, &chain));
	added->start = building->chain_frames.count;
	op_vec_each(place, &chain) {
		uint32_t id;

		frame.place = *place;
		OP_TRY(add_frame(building, &frame, &id));
		OP_TRY(op_vec_push(&building->chain_frames, id));
		frame.inline_depth++;
	}
	added->end = building->chain_frames.count;
	return NULL;
}

static struct op_error *descend(struct building *building, struct op_range chain, uint32_t *stack)
{
	for (uint64_t i = chain.start; i < chain.end; i++)
		OP_TRY(op_trie_descend(&building->walk->stacks, building->chain_frames.at[i],
				       stack));
	return NULL;
}

static struct op_error *root_for(struct building *building, enum op_ending ending, uint32_t *stack)
{
	struct op_walk_frame truncated = { .place.file = "",
					   .code.image = OP_NONE,
					   .kind = OP_CODE_UNKNOWN };
	uint32_t frame;

	*stack = OP_EMPTY_STACK;
	if (ending == OP_END_NOT_RECORDED ? !building->has_stacks : !op_ending_is_truncated(ending))
		return NULL;
	OP_TRY(op_places_stand_in(&building->walk->profile.places, OP_NONE, OP_TRUNCATED,
				  &truncated.place.function));
	OP_TRY(add_frame(building, &truncated, &frame));
	return op_trie_descend(&building->walk->stacks, frame, stack);
}

/* Turn the id of a session's stack into that of the walk's. */
static struct op_error *place_stack(struct building *building, uint32_t *stack)
{
	const struct op_session *session = building->session;
	uint32_t *known = building->stack_of.at, at = *stack;

	for (; at >= OP_FIRST_STACK && !known[at]; at = session->stacks.at[at].parent)
		OP_TRY(op_vec_push(&building->unplaced, at));
	if (!known[at])
		OP_TRY(root_for(building, at, &known[at]));

	for (*stack = known[at]; building->unplaced.count; known[at] = *stack) {
		at = building->unplaced.at[--building->unplaced.count];
		uint32_t frame = session->stacks.at[at].frame;
		struct op_range *chain = &building->chains.at[frame];

		if (!chain->end)
			OP_TRY(add_chain(building, session->frames.at[frame], chain));
		OP_TRY(descend(building, *chain, stack));
	}
	return NULL;
}

static struct op_error *place_count(struct building *building, struct op_frame code,
				    uint32_t *stack)
{
	struct op_range chain;

	OP_TRY(root_for(building, OP_END_NOT_RECORDED, stack));
	OP_TRY(add_chain(building, code, &chain));
	return descend(building, chain, stack);
}

static struct op_error *place_samples(struct building *building)
{
	const struct op_session *session = building->session;
	size_t counts = 0;

	op_vec_each(quality, &session->qualities)
		building->has_stacks |= op_quality_stacks(quality) > 0;
	OP_TRY(op_vec_extend(&building->chains, session->frames.count));
	OP_TRY(op_vec_extend(&building->stack_of, session->stacks.count));
	OP_TRY(op_trie_init(&building->walk->stacks, 1));
	op_vec_each(sample, &building->walk->samples)
		OP_TRY(sample->stack == OP_NONE
			       ? place_count(building, building->counted_places.at[counts++],
					     &sample->stack)
			       : place_stack(building, &sample->stack));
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
