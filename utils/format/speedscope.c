/* speedscope's own JSON: shared frames, and a sampled profile for each thread. */
#include "libpp/walk_order.h"
#include "utils/command.h"
#include "utils/format/export_text.h"
#include "utils/format/format.h"
#include "utils/format/stack_line.h"

/* Each sample repeats its whole stack. Past this many, equal stacks are written once. */
enum {
	MOST_SAMPLES_IN_ORDER = 100000
};

struct writing {
	struct op_page *page;
	const struct op_walk *walk;
	struct op_stack_line line; /* of frame numbers */
	OP_VEC(uint64_t) weights;  /* of the profile that is being written */
	size_t profiles, heaviest;
	uint64_t heaviest_weight;
};

static void writing_free(struct writing *writing)
{
	op_stack_line_free(&writing->line);
	op_vec_free(&writing->weights);
}

static struct op_error *write_frames(struct writing *writing)
{
	struct op_page *page = writing->page;

	OP_TRY(op_vec_reserve(&writing->line.words, writing->walk->frames.count + 1));
	op_put(page->out, "\"shared\":{\"frames\":[");
	for (size_t i = 0; i < writing->walk->frames.count; i++) {
		const struct op_place *place = &writing->walk->frames.at[i].place;
		const char *file =
			*place->file
				? op_page_text(page, place->file)
				: op_page_image_path(page, writing->walk->frames.at[i].code.image);

		fprintf(page->out, "%s\n{\"name\":%s,\"file\":%s", op_comma(i),
			op_page_quoted(page,
				       op_page_function(page, place->function, OP_NAME_PLAIN)),
			op_page_quoted(page, file));
		if (place->line)
			op_put_number(page->out, ",\"line\":", place->line);
		op_put(page->out, "}");
		OP_TRY(op_stack_line_add_word(&writing->line, op_page_printf(page, ",%zu", i)));
	}
	op_put(page->out, "]},\n");
	return NULL;
}

static void begin_profile(struct writing *writing, uint32_t thread_id)
{
	struct op_page *page = writing->page;
	const struct op_session *session = page->profile->session;
	const struct op_thread *thread = &session->threads.at[thread_id];
	const char *name = op_page_text(page, session->processes.at[thread->process].name);

	if (thread->tid != OP_NONE)
		name = op_page_printf(page, "%s: %s (%u)", name, thread->name, thread->tid);
	fprintf(page->out, "%s\n{\"type\":\"sampled\",\"name\":%s,\"unit\":\"%s\",\"samples\":[",
		op_comma(writing->profiles), op_page_quoted(page, name),
		op_event_is_time(op_walk_event(writing->walk)) ? "nanoseconds" : "none");
}

static struct op_error *write_sample(struct writing *writing, uint64_t weight)
{
	const struct op_buffer *numbers = &writing->line.text;
	FILE *out = writing->page->out;

	op_put(out, writing->weights.count ? ",\n[" : "\n[");
	fwrite_unlocked(numbers->bytes + 1, 1, numbers->size - 1, out);
	putc_unlocked(']', out);
	return op_vec_push(&writing->weights, weight);
}

static void end_profile(struct writing *writing, uint64_t weight)
{
	FILE *out = writing->page->out;

	op_put(out, "],\n\"weights\":[");
	for (size_t i = 0; i < writing->weights.count; i++)
		op_put_number(out, op_comma(i), writing->weights.at[i]);
	op_put_number(out, "],\"startValue\":0,\"endValue\":", weight);
	op_put(out, "}");
	if (weight > writing->heaviest_weight) {
		writing->heaviest_weight = weight;
		writing->heaviest = writing->profiles;
	}
	writing->profiles++;
	writing->weights.count = 0;
}

static struct op_error *write_track(struct writing *writing, const struct op_track *track)
{
	OP_AUTO_VEC op_id_vec frames = { 0 };

	op_vec_each(index, track) {
		const struct op_walk_sample *sample = &writing->walk->samples.at[*index];

		OP_TRY(op_walk_frames_of(writing->walk, sample->stack, &frames));
		for (writing->line.text.size = 0; frames.count; frames.count--)
			OP_TRY(op_stack_line_push(&writing->line, *op_vec_last(&frames)));
		OP_TRY(write_sample(writing, sample->cost.weight));
	}
	return NULL;
}

static struct op_error *write_in_order(struct writing *writing)
{
	OP_AUTO_CLEAR(op_tracks_free) struct op_tracks tracks = { 0 };

	OP_TRY(op_walk_tracks(writing->walk, &tracks));
	for (uint32_t thread = 0; thread < tracks.of_thread.count; thread++) {
		const struct op_track *track = &tracks.of_thread.at[thread];

		if (!track->count)
			continue;
		begin_profile(writing, thread);
		OP_TRY(write_track(writing, track));
		end_profile(writing, track->cost.weight);
	}
	return NULL;
}

static struct op_error *enter_call(void *context, const struct op_walk_path *path)
{
	struct writing *writing = context;

	if (!op_walk_path_is_root(path))
		return op_stack_line_push(&writing->line, op_vec_last(&path->calls)->frame);
	begin_profile(writing, path->group->key.thread);
	return NULL;
}

static struct op_error *leave_call(void *context, const struct op_walk_path *path)
{
	const struct op_walk_call *call = op_vec_last(&path->calls);
	struct writing *writing = context;

	if (op_walk_path_is_root(path)) {
		end_profile(writing, call->total.weight);
		return NULL;
	}
	if (call->self.samples)
		OP_TRY(write_sample(writing, call->self.weight));
	op_stack_line_pop(&writing->line, call->frame);
	return NULL;
}

static struct op_error *write_merged(struct writing *writing)
{
	if (writing->walk->has_times)
		op_say("past %d samples equal stacks are merged, so 'Time Order' is not that of "
		       "the run; --time or --thread takes fewer",
		       MOST_SAMPLES_IN_ORDER);
	return op_walk_each_call(writing->walk, (struct op_grouping){ .thread = true },
				 &(struct op_walk_visitor){ writing, enter_call, leave_call });
}

static struct op_error *write_speedscope(struct op_page *page, const struct op_walk *walk)
{
	OP_AUTO_CLEAR(writing_free) struct writing writing = { page, walk };

	fprintf(page->out,
		"{\"$schema\":\"https://www.speedscope.app/file-format-schema.json\",\n"
		"\"exporter\":\"opsis\",\"name\":%s,\n",
		op_page_quoted(page, op_page_subject(page, walk->profile.session->runs.at)));
	OP_TRY(write_frames(&writing));
	op_put(page->out, "\"profiles\":[");
	OP_TRY(walk->has_times && walk->samples.count <= MOST_SAMPLES_IN_ORDER
		       ? write_in_order(&writing)
		       : write_merged(&writing));
	fprintf(page->out, "],\n\"activeProfileIndex\":%zu}\n", writing.heaviest);
	return NULL;
}

const struct op_format op_speedscope_format = {
	.name = "speedscope",
	.for_machines = true,
	.write_walk = write_speedscope,
	.file_names = { "*.speedscope.json", "*.speedscope" },
	.places.lines = true,
	.has_one_event = true,
};
