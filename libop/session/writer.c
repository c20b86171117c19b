#include "libop/session/writer.h"

#include <inttypes.h>
#include <sys/param.h>

#include "libop/session/appender.h"
#include "libop/session/reader.h"

enum {
	REGIONS_IN_A_TABLE = 8192
};

struct frame_key {
	uint64_t image, offset;
};
OP_MAP(frame_map, struct frame_key, uint32_t);

struct pending_image {
	struct op_sample_file file; /* symbols, counts and bindings of this epoch only */
	bool header_changed;
	struct op_elf_copy elf; /* if it has a size */
};

struct op_writer {
	struct op_store *store;
	struct op_session *earlier; /* what is appended to, until the first flush */
	struct op_appender appender;
	uint32_t epoch;

	struct op_pool lasting_text, epoch_text;
	struct op_buffer pending[OP_TABLE_TYPES]; /* arrays of rows */
	uint32_t next_id[OP_TABLE_TYPES];
	OP_VEC(struct pending_image) images;

	/* Events and images are keyed by the address of an interned text. */
	struct op_index_map event_ids, image_ids, stack_ids;
	struct frame_map frame_ids;
	OP_VEC(struct op_stack) stacks; /* by id, less OP_FIRST_STACK */
	uint32_t frames_used;
	struct op_payload payload;
};

/* In the order of writing: the manifest's block makes an epoch count. */
static const struct {
	enum op_session_file file;
	enum op_table_type tables[5];
} layout[] = {
	{ OP_FILE_STACKS, { OP_TABLE_FRAME, OP_TABLE_STACK, OP_TABLE_ARC } },
	{ OP_FILE_TIMELINE, { OP_TABLE_SAMPLE, OP_TABLE_LOSS } },
	{ OP_FILE_REGIONS, { OP_TABLE_REGION, OP_TABLE_INSTANT } },
	{ OP_FILE_TASKS,
	  { OP_TABLE_PROCESS, OP_TABLE_THREAD, OP_TABLE_SAMPLING, OP_TABLE_QUALITY,
	    OP_TABLE_REGION_NAME } },
	{ OP_FILE_MANIFEST, { OP_TABLE_EVENT, OP_TABLE_RUN, OP_TABLE_APPENDED, OP_TABLE_EPOCH } },
};

static struct op_error *add_row(struct op_writer *writer, enum op_table_type type, const void *row)
{
	op_buffer_bytes(&writer->pending[type], row, op_table_row_size(type));
	return op_buffer_check(&writer->pending[type]);
}

static struct op_error *take_id(struct op_writer *writer, enum op_table_type type, uint32_t *id)
{
	if (writer->next_id[type] == OP_NONE)
		return op_error_new(OP_EUNSUPPORTED, "a table of the session is full");
	*id = writer->next_id[type]++;
	return NULL;
}

static struct op_error *put_row(struct op_writer *writer, enum op_table_type type, const void *row,
				uint32_t *id)
{
	struct op_buffer *rows = &writer->pending[type];

	if (*id == OP_NONE)
		OP_TRY(take_id(writer, type, id));
	OP_TRY(add_row(writer, type, row));
	return op_table_keep_text(type, rows->bytes + rows->size - op_table_row_size(type),
				  &writer->epoch_text);
}

/* `*id` is OP_NONE for a text that is new. */
static struct op_error *id_slot(struct op_index_map *ids, const char *interned, uint32_t **id)
{
	OP_TRY_ALLOC(interned);
	return op_index_map_slot(ids, (uintptr_t)interned, OP_NONE, id);
}

static struct op_error *event_slot(struct op_writer *writer, const char *name, uint32_t **id)
{
	return id_slot(&writer->event_ids, op_pool_string(&writer->lasting_text, name), id);
}

static struct op_error *image_slot(struct op_writer *writer, const struct op_image_header *header,
				   uint32_t **id)
{
	struct op_identity identity = op_identity_essence(&header->identity);

	return id_slot(&writer->image_ids,
		       op_pool_printf(&writer->lasting_text,
				      "%d %d %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 " %s %s",
				      (int)header->kind, header->is_unverified,
				      header->embedded_offset, identity.container_size,
				      identity.container_mtime_ns, identity.container_ctime_ns,
				      identity.build_id.hex, header->path),
		       id);
}

static struct op_error *frame_slot(struct op_writer *writer, struct op_frame frame, uint32_t **id)
{
	struct frame_key key = { frame.image, frame.offset.value };

	return frame_map_slot(&writer->frame_ids, key, OP_NONE, id);
}

/*
 * A new path's stacks get their ids in a row, so most come just after their parents. Only the rest
 * are in `stack_ids`, which saves a cache miss a frame, and most of that map.
 */
static bool follows_parent(const struct op_writer *writer, struct op_stack stack)
{
	size_t next = (size_t)stack.parent + 1 - OP_FIRST_STACK;

	return next < writer->stacks.count && writer->stacks.at[next].parent == stack.parent &&
	       writer->stacks.at[next].frame == stack.frame;
}

static struct op_error *remember_stack(struct op_writer *writer, struct op_stack stack, uint32_t id)
{
	uint32_t *unused;

	OP_TRY(op_vec_push(&writer->stacks, stack));
	writer->frames_used = MAX(writer->frames_used, stack.frame + 1);
	if (id == stack.parent + 1)
		return NULL;
	return op_index_map_slot(&writer->stack_ids, op_pair(stack.parent, stack.frame), id,
				 &unused);
}

/* Take over the ids of the session that is appended to. */
static struct op_error *adopt_ids(struct op_writer *writer, const struct op_session *earlier)
{
	uint32_t *id;

	writer->epoch = earlier->epoch;
	writer->next_id[OP_TABLE_EVENT] = (uint32_t)earlier->events.count;
	writer->next_id[OP_TABLE_RUN] = (uint32_t)earlier->runs.count;
	writer->next_id[OP_TABLE_SAMPLING] = (uint32_t)earlier->samplings.count;
	writer->next_id[OP_TABLE_PROCESS] = (uint32_t)earlier->processes.count;
	writer->next_id[OP_TABLE_THREAD] = (uint32_t)earlier->threads.count;
	writer->next_id[OP_TABLE_REGION_NAME] = (uint32_t)earlier->region_names.count;
	writer->next_id[OP_TABLE_FRAME] = (uint32_t)earlier->frames.count;
	writer->next_id[OP_TABLE_STACK] = (uint32_t)earlier->stacks.count;
	OP_TRY(op_vec_extend(&writer->images, earlier->images.count));

	op_vec_each(event, &earlier->events) {
		OP_TRY(event_slot(writer, event->name, &id));
		*id = event->id;
	}
	for (uint32_t i = 0; i < earlier->images.count; i++) {
		OP_TRY(image_slot(writer, &earlier->images.at[i].header, &id));
		*id = i;
	}
	for (uint32_t i = 0; i < earlier->frames.count; i++) {
		OP_TRY(frame_slot(writer, earlier->frames.at[i], &id));
		*id = i;
	}
	for (uint32_t i = OP_FIRST_STACK; i < earlier->stacks.count; i++)
		OP_TRY(remember_stack(writer, earlier->stacks.at[i], i));
	return NULL;
}

static struct op_error *open_earlier(struct op_writer *writer)
{
	OP_TRY(op_session_open(op_store_current(writer->store), OP_READ_REGIONS, &writer->earlier));

	const struct op_session *earlier = writer->earlier;
	bool whole = !earlier->damaged_file;
	uint64_t size;
	for (uint32_t image = 0; image < earlier->images.count; image++)
		whole &= op_session_whole_size(earlier, OP_FILE_IMAGES + image, &size);
	if (!whole)
		return op_error_remedy(op_error_new(OP_ECORRUPT,
						    "cannot append to %s: it is damaged",
						    earlier->path),
				       "record without --append");
	return adopt_ids(writer, earlier);
}

struct op_error *op_writer_open(struct op_store *store, bool append, struct op_writer **out)
{
	OP_AUTO(op_writer_close) struct op_writer *writer = calloc(1, sizeof(*writer));

	OP_TRY_ALLOC(writer);
	writer->store = store;
	writer->next_id[OP_TABLE_STACK] = OP_FIRST_STACK;
	if (append && op_store_has_current(store))
		OP_TRY(open_earlier(writer));
	*out = OP_TAKE(writer);
	return NULL;
}

static void drop_elf(struct op_elf_copy *elf)
{
	if (OP_EXCHANGE(elf->size, 0))
		op_close(&elf->fd);
	op_vec_free(&elf->parts);
}

void op_writer_close(struct op_writer *writer)
{
	if (!writer)
		return;
	op_session_close(writer->earlier);
	op_appender_close(&writer->appender);
	for (size_t type = 0; type < OP_TABLE_TYPES; type++)
		op_buffer_free(&writer->pending[type]);
	op_vec_each(image, &writer->images) {
		op_sample_file_free(&image->file);
		drop_elf(&image->elf);
	}
	op_vec_free(&writer->images);
	op_index_map_free(&writer->event_ids);
	op_index_map_free(&writer->image_ids);
	op_index_map_free(&writer->stack_ids);
	op_vec_free(&writer->stacks);
	frame_map_free(&writer->frame_ids);
	op_pool_free(&writer->lasting_text);
	op_pool_free(&writer->epoch_text);
	op_payload_free(&writer->payload);
	free(writer);
}

struct op_error *op_writer_put_event(struct op_writer *writer, struct op_event *event)
{
	uint32_t *id;

	OP_TRY(event_slot(writer, event->name, &id));
	event->id = *id;
	OP_TRY(put_row(writer, OP_TABLE_EVENT, event, &event->id));
	*id = event->id;
	return NULL;
}

struct op_error *op_writer_put_run(struct op_writer *writer, struct op_run *run)
{
	return put_row(writer, OP_TABLE_RUN, run, &run->id);
}

struct op_error *op_writer_put_sampling(struct op_writer *writer, struct op_sampling *sampling)
{
	return put_row(writer, OP_TABLE_SAMPLING, sampling, &sampling->id);
}

struct op_error *op_writer_put_quality(struct op_writer *writer, struct op_quality *quality)
{
	return put_row(writer, OP_TABLE_QUALITY, quality, &quality->id);
}

struct op_error *op_writer_put_process(struct op_writer *writer, struct op_process *process)
{
	return put_row(writer, OP_TABLE_PROCESS, process, &process->id);
}

struct op_error *op_writer_put_thread(struct op_writer *writer, struct op_thread *thread)
{
	return put_row(writer, OP_TABLE_THREAD, thread, &thread->id);
}

static struct op_error *set_image(struct op_writer *writer, const struct op_image_header *header,
				  const op_segment_vec *segments, struct op_bytes contents,
				  uint32_t id)
{
	struct op_sample_file *file = &writer->images.at[id].file;
	writer->images.at[id].header_changed = true;
	file->header = *header;
	OP_TRY(op_table_keep_text(OP_TABLE_IMAGE_HEADER, &file->header, &writer->epoch_text));
	file->segments.count = 0;
	for (size_t i = 0; segments && i < segments->count; i++)
		OP_TRY(op_vec_push(&file->segments, segments->at[i]));
	file->contents.size = contents.size;
	OP_TRY_ALLOC(file->contents.at =
			     op_pool_copy(&writer->epoch_text, contents.at, contents.size));
	return NULL;
}

struct op_error *op_writer_add_image(struct op_writer *writer, const struct op_image_header *header,
				     const op_segment_vec *segments, struct op_bytes contents,
				     uint32_t *id)
{
	*id = (uint32_t)writer->images.count;
	OP_TRY(op_vec_extend(&writer->images, writer->images.count + 1));
	return set_image(writer, header, segments, contents, *id);
}

struct op_error *op_writer_put_image(struct op_writer *writer, const struct op_image_header *header,
				     const op_segment_vec *segments, struct op_bytes contents,
				     uint32_t *id)
{
	uint32_t *known;

	OP_TRY(image_slot(writer, header, &known));
	if (*known == OP_NONE)
		OP_TRY(op_writer_add_image(writer, header, segments, contents, known));
	/* That its file was missed this time takes nothing from what is known of it. */
	else if (segments || header->kind != OP_IMAGE_FILE)
		OP_TRY(set_image(writer, header, segments, contents, *known));
	*id = *known;
	return NULL;
}

struct op_error *op_writer_add_symbol(struct op_writer *writer, uint32_t image,
				      struct op_symbol symbol)
{
	OP_TRY_ALLOC(symbol.name =
			     op_pool_copy(&writer->epoch_text, symbol.name, strlen(symbol.name)));
	return op_vec_push(&writer->images.at[image].file.symbols, symbol);
}

void op_writer_put_elf(struct op_writer *writer, uint32_t image, struct op_elf_copy elf)
{
	drop_elf(&writer->images.at[image].elf);
	writer->images.at[image].elf = elf;
}

struct op_error *op_writer_bind(struct op_writer *writer, struct op_frame place,
				struct op_frame frame)
{
	return op_vec_push(&writer->images.at[place.image].file.bindings,
			   (struct op_binding){ place.offset, frame });
}

struct op_error *op_writer_frame(struct op_writer *writer, struct op_frame frame, uint32_t *id)
{
	uint32_t *known;

	OP_TRY(frame_slot(writer, frame, &known));
	if (*known == OP_NONE) {
		OP_TRY(take_id(writer, OP_TABLE_FRAME, known));
		OP_TRY(add_row(writer, OP_TABLE_FRAME, &frame));
	}
	*id = *known;
	return NULL;
}

struct op_error *op_writer_stack(struct op_writer *writer, uint32_t parent, uint32_t frame,
				 uint32_t *id)
{
	struct op_stack stack = { parent, frame };

	*id = parent + 1;
	if (follows_parent(writer, stack))
		return NULL;
	/* The newest stack has no children yet. */
	const uint32_t *known =
		*id == writer->next_id[OP_TABLE_STACK]
			? NULL
			: op_index_map_find(&writer->stack_ids, op_pair(parent, frame));
	if (known) {
		*id = *known;
		return NULL;
	}
	OP_TRY(take_id(writer, OP_TABLE_STACK, id));
	struct op_stack_row row = { *id - parent, frame == writer->frames_used ? 0 : frame + 1 };
	OP_TRY(add_row(writer, OP_TABLE_STACK, &row));
	return remember_stack(writer, stack, *id);
}

struct op_error *op_writer_cut_stack(struct op_writer *writer, size_t kept, enum op_ending ending,
				     uint32_t *stack)
{
	OP_AUTO_VEC OP_VEC(uint32_t) frames = { 0 };

	for (uint32_t at = *stack; at >= OP_FIRST_STACK && frames.count < kept;) {
		struct op_stack node = writer->stacks.at[at - OP_FIRST_STACK];

		OP_TRY(op_vec_push(&frames, node.frame));
		at = node.parent;
	}
	for (*stack = ending; frames.count; frames.count--)
		OP_TRY(op_writer_stack(writer, *stack, *op_vec_last(&frames), stack));
	return NULL;
}

struct op_error *op_writer_add_count(struct op_writer *writer, uint32_t image,
				     struct op_count count)
{
	return op_vec_push(&writer->images.at[image].file.counts, count);
}

struct op_error *op_writer_add_sample(struct op_writer *writer, const struct op_sample *sample,
				      struct op_frame leaf)
{
	struct op_count count = { leaf.offset, sample->thread, sample->cpu, sample->event,
				  1,	       sample->weight };

	OP_TRY(op_writer_add_count(writer, leaf.image, count));
	return add_row(writer, OP_TABLE_SAMPLE, sample);
}

struct op_error *op_writer_add_arc(struct op_writer *writer, const struct op_arc *arc)
{
	return add_row(writer, OP_TABLE_ARC, arc);
}

struct op_error *op_writer_add_loss(struct op_writer *writer, struct op_loss loss)
{
	return add_row(writer, OP_TABLE_LOSS, &loss);
}

struct op_error *op_writer_put_region_name(struct op_writer *writer, struct op_region_name *name)
{
	return put_row(writer, OP_TABLE_REGION_NAME, name, &name->id);
}

struct op_error *op_writer_add_region(struct op_writer *writer, const struct op_region *region)
{
	return add_row(writer, OP_TABLE_REGION, region);
}

struct op_error *op_writer_add_instant(struct op_writer *writer, const struct op_instant *instant)
{
	return add_row(writer, OP_TABLE_INSTANT, instant);
}

static struct op_error *resume_file(struct op_writer *writer, uint32_t file)
{
	uint64_t size;

	op_session_whole_size(writer->earlier, file, &size);
	return op_appender_resume(&writer->appender, file, size);
}

static struct op_error *begin_on_disk(struct op_writer *writer)
{
	if (!writer->earlier)
		OP_TRY(op_store_rotate(writer->store));
	OP_TRY(op_appender_open(&writer->appender, op_store_current(writer->store)));
	if (!writer->earlier)
		return NULL;
	for (uint32_t file = 0; file < OP_FIXED_FILES; file++)
		OP_TRY(resume_file(writer, file));
	for (uint32_t image = 0; image < writer->earlier->images.count; image++)
		OP_TRY(resume_file(writer, OP_FILE_IMAGES + image));
	op_session_close(OP_TAKE(writer->earlier));
	return NULL;
}

static struct op_error *write_payload(struct op_writer *writer, uint32_t file)
{
	OP_TRY(op_buffer_check(&writer->payload.bytes));
	if (!writer->payload.bytes.size)
		return NULL;
	if (file != OP_FILE_MANIFEST)
		OP_TRY(add_row(writer, OP_TABLE_APPENDED, &(struct op_appended_row){ file }));
	return op_appender_write(&writer->appender, file, writer->epoch, &writer->payload);
}

/* A reader holds a table at a time, and is fastest while that fits its cache. */
static void write_tables(struct op_writer *writer, enum op_table_type type)
{
	struct op_buffer *rows = &writer->pending[type];
	size_t row_size = op_table_row_size(type), count = OP_EXCHANGE(rows->size, 0) / row_size;
	size_t most = type == OP_TABLE_REGION ? REGIONS_IN_A_TABLE : count;

	for (size_t done = 0; done < count; done += most)
		op_table_write(&writer->payload, type, rows->bytes + done * row_size,
			       MIN(count - done, most));
}

struct op_error *op_writer_flush(struct op_writer *writer, struct op_range times)
{
	if (!writer->appender.path)
		OP_TRY(begin_on_disk(writer));
	writer->epoch++;
	OP_TRY(add_row(writer, OP_TABLE_EPOCH, &(struct op_epoch_row){ times.start, times.end }));

	for (uint32_t id = 0; id < writer->images.count; id++) {
		struct pending_image *image = &writer->images.at[id];

		OP_TRY(op_sample_file_write(&image->file, OP_EXCHANGE(image->header_changed, false),
					    &writer->payload));
		image->file.symbols.count = image->file.counts.count = image->file.bindings.count =
			0;
		if (image->elf.size)
			OP_TRY(op_appender_write_elf(
				&writer->appender, op_session_elf_name(id, image->file.header.kind),
				&image->elf));
		drop_elf(&image->elf);
		OP_TRY(write_payload(writer, OP_FILE_IMAGES + id));
	}
	for (size_t i = 0; i < OP_COUNT_OF(layout); i++) {
		for (size_t j = 0; j < OP_COUNT_OF(layout[i].tables) && layout[i].tables[j]; j++)
			write_tables(writer, layout[i].tables[j]);
		OP_TRY(write_payload(writer, layout[i].file));
	}
	op_pool_free(&writer->epoch_text);
	return NULL;
}
