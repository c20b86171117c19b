/* pprof's gzipped protocol buffer, with a sample for each distinct stack of each thread. */
#include "config.h"

#include "libop/base/optional.h"
#include "utils/format/format.h"

#ifdef HAVE_PROTOBUF_C

#include <sys/param.h>

#include "libpp/walk_order.h"
#include "utils/format/export_text.h"
#include "utils/format/gzip.h"
#include "utils/format/pprof.pb-c.h"

enum {
	LONGEST_ID = 5, /* bytes, as a varint */
	LONGEST_NUMBER = 10,
	FIELD_HEADS = 4, /* more than a sample has, with its own */
};

/* A location's id as a varint. It is empty for a frame that another is inlined in. */
struct packed_id {
	uint8_t size, bytes[LONGEST_ID];
};

struct packing {
	struct op_page *page;
	const struct op_walk *walk;
	struct op_gzip gzip;
	struct op_error *error; /* the first; nothing is written after it */

	struct op_index_map strings;	     /* by interned text */
	struct op_index_map mappings;	     /* by image and segment */
	struct op_place_map functions;	     /* by function and file */
	op_id_vec first_columns;	     /* by event */
	OP_VEC(struct packed_id) packed_ids; /* by frame */

	/* Of the next sample: */
	OP_VEC(uint64_t) values;
	OP_VEC(uint8_t) locations; /* it fills from its end, since the innermost comes first */
	size_t locations_size;
	struct op_buffer labels, sample;
};

static void packing_free(struct packing *packing)
{
	op_gzip_free(&packing->gzip);
	op_error_free(packing->error);
	op_index_map_free(&packing->strings);
	op_index_map_free(&packing->mappings);
	op_place_map_free(&packing->functions);
	op_vec_free(&packing->first_columns);
	op_vec_free(&packing->packed_ids);
	op_vec_free(&packing->values);
	op_vec_free(&packing->locations);
	op_buffer_free(&packing->labels);
	op_buffer_free(&packing->sample);
}

static struct op_error *emit(struct packing *packing, const ProtobufCMessage *piece)
{
	uint8_t *room;

	OP_TRY(op_gzip_take_room(&packing->gzip, protobuf_c_message_get_packed_size(piece), &room));
	protobuf_c_message_pack(piece, room);
	return NULL;
}

/* Add one item to a repeated field of the profile. */
#define EMIT_ITEM(packing, field, item)                                                            \
	({                                                                                         \
		OpPprof__Profile piece = OP_PPROF__PROFILE__INIT;                                  \
		__typeof__(*piece.field) only = (item);                                            \
		piece.n_##field = 1;                                                               \
		piece.field = &only;                                                               \
		emit(packing, &piece.base);                                                        \
	})

static struct op_error *find_string(struct packing *packing, const char *text, uint32_t *index)
{
	uint32_t next = op_map_count(&packing->strings), *known;

	OP_TRY_ALLOC(text = op_pool_string(&packing->page->pool, text));
	OP_TRY(op_index_map_slot(&packing->strings, (uintptr_t)text, next, &known));
	*index = *known;
	return *index == next ? EMIT_ITEM(packing, strings, (char *)text) : NULL;
}

/* The index of escaped text. A failure is kept in `packing->error`. */
static uint32_t string(struct packing *packing, const char *text)
{
	uint32_t index = 0;

	if (!packing->error)
		packing->error = find_string(packing, text, &index);
	return index;
}

static uint32_t raw_string(struct packing *packing, const char *raw)
{
	return string(packing, op_page_text(packing->page, raw));
}

static struct op_error *add_column(struct packing *packing, const char *name, const char *unit,
				   OpPprof__Quantity *column)
{
	op_pprof__quantity__init(column);
	column->name = raw_string(packing, name);
	column->unit = string(packing, unit);
	OP_TRY(op_vec_push(&packing->values, 0));
	return EMIT_ITEM(packing, columns, column);
}

/* Stores know CPU profiles by the names that Go gives them: samples and cpu. */
static struct op_error *add_columns(struct packing *packing, const struct op_event *event,
				    OpPprof__Quantity *weight)
{
	bool is_alone = packing->walk->profile.sections.count < 2;
	bool is_time = op_event_is_time(event);

	packing->first_columns.at[event->id] = (uint32_t)packing->values.count;
	OP_TRY(add_column(packing,
			  is_alone ? "samples"
				   : op_page_printf(packing->page, "%s_samples", event->name),
			  "count", weight));
	return add_column(packing, is_alone && is_time ? "cpu" : event->name,
			  is_time ? "nanoseconds" : "count", weight);
}

static struct op_error *write_header(struct packing *packing)
{
	const struct op_walk *walk = packing->walk;
	const struct op_profile *profile = &walk->profile;
	const struct op_session *session = profile->session;
	OpPprof__Profile header = OP_PPROF__PROFILE__INIT;
	OpPprof__Quantity first = OP_PPROF__QUANTITY__INIT, other;

	OP_TRY(op_vec_extend(&packing->first_columns, session->events.count + 1));
	if (!profile->sections.count)
		OP_TRY(add_columns(packing, op_walk_event(walk), &first));
	op_vec_each(section, &profile->sections) {
		bool is_first = section == profile->sections.at;

		OP_TRY(add_columns(packing, &session->events.at[section->group.key.event],
				   is_first ? &first : &other));
		if (is_first)
			header.period =
				section->group.cost.weight / MAX(section->group.cost.samples, 1);
	}
	header.period_quantity = &first;
	header.default_column = first.name;
	header.start_ns_since_1970 = session->runs.at[0].start_since_1970;
	header.duration_ns = walk->duration;
	OP_TRY(emit(packing, &header.base));
	return EMIT_ITEM(packing, comments,
			 string(packing, op_page_subject(packing->page, session->runs.at)));
}

/* Each segment is taken as mapped where it was linked, so that addresses are objdump's. */
static struct op_error *find_mapping(struct packing *packing, struct op_frame code, uint32_t *id)
{
	const struct op_profile *profile = &packing->walk->profile;
	const struct op_sample_file *image = &profile->session->images.at[code.image];
	struct op_segment segment = { { 0, INT64_MAX } };
	uint32_t next = op_map_count(&packing->mappings) + 1, number = OP_NONE, *known;
	OpPprof__Mapping mapping = OP_PPROF__MAPPING__INIT;

	for (uint32_t i = 0; i < image->segments.count; i++) {
		struct op_range offsets = image->segments.at[i].offsets;

		if (offsets.start <= code.offset.value && code.offset.value < offsets.end)
			segment = image->segments.at[number = i];
	}
	OP_TRY(op_index_map_slot(&packing->mappings, op_pair(code.image, number), next, &known));
	*id = mapping.id = *known;
	if (*id != next)
		return NULL;
	mapping.start = segment.address;
	mapping.end = segment.address + segment.offsets.end - segment.offsets.start;
	mapping.file_offset = segment.offsets.start;
	mapping.path = string(packing, op_page_image_path(packing->page, code.image));
	mapping.build_id = raw_string(packing, image->header.identity.build_id.hex);
	/* Else pprof would take names from whatever file is at that path now. */
	mapping.has_functions = true;
	mapping.has_files = mapping.has_lines = mapping.has_inlined_calls =
		profile->places.images.at[code.image].lines != NULL;
	return EMIT_ITEM(packing, mappings, &mapping);
}

/* pprof takes the first mapping for the program's, and names the profile after it. */
static struct op_error *write_main_mapping(struct packing *packing)
{
	const struct op_walk *walk = packing->walk;
	const struct op_session *session = walk->profile.session;
	uint32_t id;

	if (!walk->samples.count)
		return NULL;
	uint32_t thread = walk->samples.at[walk->samples.count / 2].thread;
	const char *program = session->processes.at[session->threads.at[thread].process].program;

	op_vec_each(frame, &walk->frames) {
		if (frame->code.image != OP_NONE &&
		    !strcmp(session->images.at[frame->code.image].header.path, program))
			return find_mapping(packing, frame->code, &id);
	}
	return NULL;
}

/* A function of pprof's has one file. */
static struct op_error *find_function(struct packing *packing, const struct op_place *place,
				      uint32_t *id)
{
	struct op_place_key key = { place->function, *place->file ? (uintptr_t)place->file : 0 };
	uint32_t next = op_map_count(&packing->functions) + 1, *known;
	OpPprof__Function function = OP_PPROF__FUNCTION__INIT;
	struct op_page *page = packing->page;

	OP_TRY(op_place_map_slot(&packing->functions, key, next, &known));
	*id = function.id = *known;
	if (*id != next)
		return NULL;
	function.name = string(packing, op_page_function(page, place->function, OP_NAME_PLAIN));
	function.symbol =
		raw_string(packing, op_profile_function(page->profile, place->function)->symbol);
	/* Where the two are equal, pprof strips what looks like parameters or templates. */
	if (function.symbol == function.name)
		function.symbol = 0;
	function.file = raw_string(packing, place->file);
	return EMIT_ITEM(packing, functions, &function);
}

static struct op_error *write_location(struct packing *packing, uint32_t innermost)
{
	const struct op_walk_frame *frame = &packing->walk->frames.at[innermost];
	OpPprof__Location location = OP_PPROF__LOCATION__INIT;

	location.id = innermost + 1;
	location.address = frame->address.value;
	location.n_lines = (size_t)frame->inline_depth + 1;
	OP_AUTO_FREE OpPprof__Line *lines = calloc(location.n_lines, sizeof(*lines));
	OP_AUTO_FREE OpPprof__Line **pointers = calloc(location.n_lines, sizeof(OpPprof__Line *));

	OP_TRY_ALLOC(lines && pointers);
	if (frame->code.image != OP_NONE)
		OP_TRY(find_mapping(packing, frame->code, &location.mapping));
	for (size_t i = 0; i < location.n_lines; i++, frame--) {
		op_pprof__line__init(pointers[i] = &lines[i]);
		lines[i].number = frame->place.line;
		OP_TRY(find_function(packing, &frame->place, &lines[i].function));
	}
	location.lines = pointers;
	return EMIT_ITEM(packing, locations, &location);
}

static struct op_error *write_locations(struct packing *packing)
{
	OP_AUTO_BUFFER struct op_buffer varint = { 0 };
	const struct op_walk *walk = packing->walk;

	OP_TRY(op_vec_extend(&packing->packed_ids, walk->frames.count));
	for (uint32_t i = 0; i < walk->frames.count; i++, varint.size = 0) {
		if (i + 1 < walk->frames.count && walk->frames.at[i + 1].inline_depth)
			continue;
		OP_TRY(write_location(packing, i));
		op_buffer_varint(&varint, i + 1);
		OP_TRY(op_buffer_check(&varint));
		packing->packed_ids.at[i].size = (uint8_t)varint.size;
		memcpy(packing->packed_ids.at[i].bytes, varint.bytes, varint.size);
	}
	return NULL;
}

static void append(struct op_buffer *buffer, const ProtobufCMessage *message)
{
	uint8_t *room = op_buffer_room(buffer, protobuf_c_message_get_packed_size(message));

	if (room)
		buffer->size += protobuf_c_message_pack(message, room);
}

static void add_label(struct packing *packing, const char *key, const char *raw)
{
	OpPprof__Labels labels = OP_PPROF__LABELS__INIT;
	OpPprof__Label label = OP_PPROF__LABEL__INIT, *only = &label;

	if (!*raw)
		return;
	label.key = string(packing, key);
	label.text = raw_string(packing, raw);
	labels.n_labels = 1;
	labels.labels = &only;
	append(&packing->labels, &labels.base);
}

/* Ids are text, since stores make series of text labels alone. */
static struct op_error *begin_thread(struct packing *packing, uint32_t id)
{
	const struct op_session *session = packing->walk->profile.session;
	const struct op_thread *thread = &session->threads.at[id];
	const struct op_process *process = &session->processes.at[thread->process];

	packing->labels.size = 0;
	add_label(packing, "host", session->runs.at[process->run].host);
	add_label(packing, "process", process->name);
	add_label(packing, "thread", thread->name);
	if (process->pid != OP_NONE)
		add_label(packing, "pid", op_page_printf(packing->page, "%u", process->pid));
	if (thread->tid != OP_NONE)
		add_label(packing, "tid", op_page_printf(packing->page, "%u", thread->tid));
	memset(packing->values.at, 0, packing->values.count * sizeof(*packing->values.at));
	return op_buffer_check(&packing->labels);
}

static uint8_t *first_location(const struct packing *packing)
{
	return packing->locations.at + packing->locations.count - packing->locations_size;
}

static struct op_error *enter_call(void *context, const struct op_walk_path *path)
{
	struct packing *packing = context;
	size_t room = packing->locations.count;

	if (op_walk_path_is_root(path))
		return begin_thread(packing, path->group->key.thread);
	if (room < packing->locations_size + LONGEST_ID) {
		OP_TRY(op_vec_extend(&packing->locations, 2 * room + LONGEST_ID));
		memmove(op_vec_last(&packing->locations) + 1 - room, packing->locations.at, room);
	}
	const struct packed_id *id = &packing->packed_ids.at[op_vec_last(&path->calls)->frame];
	packing->locations_size += id->size;
	memcpy(first_location(packing), id->bytes, id->size);
	return NULL;
}

static struct op_error *write_sample(struct packing *packing, uint32_t event, struct op_cost cost)
{
	uint64_t *values = &packing->values.at[packing->first_columns.at[event]];
	OpPprof__ProfileSample piece = OP_PPROF__PROFILE_SAMPLE__INIT;
	OpPprof__Sample sample = OP_PPROF__SAMPLE__INIT;

	values[0] = cost.samples;
	values[1] = cost.weight;
	sample.n_values = packing->values.count;
	sample.values = packing->values.at;
	sample.locations =
		(ProtobufCBinaryData){ packing->locations_size, first_location(packing) };
	/* Room for the longest that it could be, since measuring takes as long as packing. */
	size_t most = packing->locations_size + packing->labels.size +
		      (sample.n_values + FIELD_HEADS) * LONGEST_NUMBER;
	uint8_t *fields = op_buffer_room(&packing->sample, most), *room;

	OP_TRY_ALLOC(fields);
	size_t size = protobuf_c_message_pack(&sample.base, fields);
	if (packing->labels.size)
		memcpy(fields + size, packing->labels.bytes, packing->labels.size);
	piece.sample = (ProtobufCBinaryData){ size + packing->labels.size, fields };
	OP_TRY(op_gzip_take_room(&packing->gzip, most, &room));
	op_gzip_return_room(&packing->gzip, most - protobuf_c_message_pack(&piece.base, room));
	return NULL;
}

static struct op_error *leave_call(void *context, const struct op_walk_path *path)
{
	const struct op_walk_call *call = op_vec_last(&path->calls);
	struct packing *packing = context;

	if (call->self.samples)
		OP_TRY(write_sample(packing, path->group->key.event, call->self));
	if (!op_walk_path_is_root(path))
		packing->locations_size -= packing->packed_ids.at[call->frame].size;
	return NULL;
}

static struct op_error *write_pprof(struct op_page *page, const struct op_walk *walk)
{
	OP_AUTO_CLEAR(packing_free) struct packing packing = { page, walk, { page->out } };

	string(&packing, "");
	OP_TRY(write_header(&packing));
	OP_TRY(write_main_mapping(&packing));
	OP_TRY(write_locations(&packing));
	OP_TRY(op_walk_each_call(walk, (struct op_grouping){ .thread = true },
				 &(struct op_walk_visitor){ &packing, enter_call, leave_call,
							    &packing.packed_ids,
							    sizeof(struct packed_id) }));
	OP_TRY(OP_TAKE(packing.error));
	return op_gzip_flush(&packing.gzip);
}

#else

static struct op_error *write_pprof(struct op_page *page, const struct op_walk *walk)
{
	(void)page, (void)walk;
	return op_error_built_without("write pprof's format", "protobuf-c",
				      "libprotobuf-c-dev and protobuf-c-compiler");
}

#endif

const struct op_format op_pprof_format = {
	.name = "pprof",
	.for_machines = true,
	.write_walk = write_pprof,
	.file_names = { "*.pb.gz", "*.pprof", "*.pprof.gz", "*.prof" },
	.grain = OP_GRAIN_ADDRESS,
	.places = { .lines = true, .inlines = true },
	.not_for_terminals = true,
};
