/* Callgrind's format, for KCachegrind: the cost of each instruction, and of each call from it. */
#include <inttypes.h>

#include "libpp/walk_order.h"
#include "utils/format/export_text.h"
#include "utils/format/format.h"

struct entry {
	struct op_range key; /* the function paired with the frame; the callee, or OP_NONE */
	struct op_cost cost;
	uint64_t calls; /* samples, since calls are not counted; 0 if it is unused */
};

struct function {
	const struct op_walk_frame *first; /* the frame with its lowest line */
	uint32_t times_on_path;
	bool is_named; /* in the output so far */
};

struct grinding {
	struct op_page *page;
	const struct op_walk *walk;
	OP_VEC(struct function) functions;
	OP_VEC(struct entry) entries; /* one for each frame, which most need; then the further */
	struct op_index_map further_entries;
	struct op_index_map files, objects; /* their numbers, by pointer and by image */
};

static void grinding_free(struct grinding *grinding)
{
	op_vec_free(&grinding->functions);
	op_vec_free(&grinding->entries);
	op_index_map_free(&grinding->further_entries);
	op_index_map_free(&grinding->files);
	op_index_map_free(&grinding->objects);
}

static uint32_t function_of(const struct grinding *grinding, uint32_t frame)
{
	return (uint32_t)(grinding->entries.at[frame].key.start >> 32);
}

static struct op_error *add_to_entry(struct grinding *grinding, uint32_t frame, uint32_t callee,
				     struct op_cost cost, uint64_t calls)
{
	struct entry *entry = &grinding->entries.at[frame];

	if (entry->calls && entry->key.end != callee) {
		struct entry further = { .key.start = entry->key.start };
		uint32_t *id;

		OP_TRY(op_index_map_slot(&grinding->further_entries, op_pair(frame, callee),
					 (uint32_t)grinding->entries.count, &id));
		if (*id == grinding->entries.count)
			OP_TRY(op_vec_push(&grinding->entries, further));
		entry = &grinding->entries.at[*id];
	}
	entry->key.end = callee;
	op_cost_add(&entry->cost, cost);
	entry->calls += calls;
	return NULL;
}

static struct op_error *enter_call(void *context, const struct op_walk_path *path)
{
	struct grinding *grinding = context;

	if (!op_walk_path_is_root(path))
		grinding->functions.at[function_of(grinding, op_vec_last(&path->calls)->frame)]
			.times_on_path++;
	return NULL;
}

static struct op_error *leave_call(void *context, const struct op_walk_path *path)
{
	const struct op_walk_call *call = op_vec_last(&path->calls);
	struct grinding *grinding = context;

	if (op_walk_path_is_root(path))
		return NULL;
	uint32_t function = function_of(grinding, call->frame);
	/* Readers add up the calls to a function for its total, so only the outermost may cost. */
	bool is_recursive = --grinding->functions.at[function].times_on_path;

	if (call->self.samples)
		OP_TRY(add_to_entry(grinding, call->frame, OP_NONE, call->self,
				    call->self.samples));
	if (call[-1].frame == OP_NONE)
		return NULL;
	return add_to_entry(grinding, call[-1].frame, function,
			    is_recursive ? (struct op_cost){ 0 } : call->total,
			    call->total.samples);
}

/* A name is given once, and goes by its number from then on. `text` is NULL then. */
static void write_name(FILE *out, const char *key, uint32_t number, const char *text)
{
	op_put(out, key);
	op_put_number(out, "=(", number + 1);
	if (text)
		fprintf(out, ") %s\n", *text ? text : "???");
	else
		op_put(out, ")\n");
}

static struct op_error *write_file(struct grinding *grinding, const char *key, const char *file)
{
	uint32_t next = op_map_count(&grinding->files), *number;

	OP_TRY(op_index_map_slot(&grinding->files, *file ? (uintptr_t)file : 0, next, &number));
	write_name(grinding->page->out, key, *number,
		   *number == next ? op_page_text(grinding->page, file) : NULL);
	return NULL;
}

/* `keys` are those of its object, its file and its name. */
static struct op_error *write_function(struct grinding *grinding, const char *const keys[3],
				       uint32_t id)
{
	struct function *function = &grinding->functions.at[id];
	uint32_t image = op_profile_function(&grinding->walk->profile, id)->image;
	uint32_t next = op_map_count(&grinding->objects), *number;
	struct op_page *page = grinding->page;

	OP_TRY(op_index_map_slot(&grinding->objects, image, next, &number));
	write_name(page->out, keys[0], *number,
		   *number == next ? op_page_image_path(page, image) : NULL);
	OP_TRY(write_file(grinding, keys[1], function->first->place.file));
	write_name(page->out, keys[2], id,
		   OP_EXCHANGE(function->is_named, true)
			   ? NULL
			   : op_page_function(page, id, OP_NAME_FULL));
	return NULL;
}

static void write_position(FILE *out, const struct op_walk_frame *frame)
{
	fprintf(out, "0x%" PRIx64 " %u", frame->address.value, frame->place.line);
}

static struct op_error *write_entry(struct grinding *grinding, const struct entry *entry,
				    const struct op_walk_frame *frame)
{
	uint32_t callee = (uint32_t)entry->key.end;
	FILE *out = grinding->page->out;

	if (callee != OP_NONE) {
		OP_TRY(write_function(grinding, (const char *[]){ "cob", "cfi", "cfn" }, callee));
		fprintf(out, "calls=%" PRIu64 " ", entry->calls);
		write_position(out, grinding->functions.at[callee].first);
		op_put(out, "\n");
	}
	write_position(out, frame);
	op_put_number(out, " ", entry->cost.weight);
	op_put_number(out, " ", entry->cost.samples);
	op_put(out, "\n");
	return NULL;
}

static struct op_error *write_entries(struct grinding *grinding)
{
	uint32_t function = OP_NONE;
	const char *file = "";

	OP_TRY(op_ranges_sort(&grinding->entries));
	op_vec_each(entry, &grinding->entries) {
		const struct op_walk_frame *frame =
			&grinding->walk->frames.at[(uint32_t)entry->key.start];

		if (!entry->calls)
			continue;
		if (frame->place.function != function) {
			function = frame->place.function;
			file = grinding->functions.at[function].first->place.file;
			op_put(grinding->page->out, "\n");
			OP_TRY(write_function(grinding, (const char *[]){ "ob", "fl", "fn" },
					      function));
		}
		if (*frame->place.file && frame->place.file != file)
			OP_TRY(write_file(grinding, "fi", file = frame->place.file));
		OP_TRY(write_entry(grinding, entry, frame));
	}
	return NULL;
}

static void write_header(struct op_page *page, const struct op_walk *walk)
{
	const struct op_event *event = op_walk_event(walk);
	const char *unit = op_event_is_time(event) ? "Nanoseconds" : "Events";

	fprintf(page->out,
		"# callgrind format\nversion: 1\ncreator: opsis\ncmd: %s\npositions: instr line\n"
		"event: %s : %s\nevents: %s Samples\nsummary: %" PRIu64 " %" PRIu64 "\n",
		op_page_subject(page, walk->profile.session->runs.at), unit,
		op_page_text(page, event->name), unit,
		walk->samples.count ? walk->profile.sections.at[0].event_weight : 0,
		walk->profile.samples);
}

static struct op_error *write_callgrind(struct op_page *page, const struct op_walk *walk)
{
	OP_AUTO_CLEAR(grinding_free) struct grinding grinding = { page, walk };

	OP_TRY(op_vec_extend(&grinding.functions, walk->profile.places.functions.count));
	op_vec_each(frame, &walk->frames) {
		struct function *function = &grinding.functions.at[frame->place.function];

		if (!function->first || op_walk_frame_is_above(frame, function->first))
			function->first = frame;
		OP_TRY(op_vec_push(
			&grinding.entries,
			(struct entry){ .key.start = op_pair(frame->place.function,
							     (uint32_t)grinding.entries.count) }));
	}
	OP_TRY(op_walk_each_call(walk, (struct op_grouping){ 0 },
				 &(struct op_walk_visitor){ &grinding, enter_call, leave_call,
							    &grinding.entries,
							    sizeof(struct entry) }));
	write_header(page, walk);
	return write_entries(&grinding);
}

const struct op_format op_callgrind_format = {
	.name = "callgrind",
	.for_machines = true,
	.write_walk = write_callgrind,
	.file_names = { "callgrind.out*", "*.callgrind" },
	.grain = OP_GRAIN_ADDRESS,
	.places.lines = true,
	.has_one_event = true,
};
