#include "libop/session/reader.h"

#include <fcntl.h>
#include <sys/param.h>

#include "libop/base/clock.h"
#include "libop/session/bindings.h"
#include "libop/session/reader_parts.h"
#include "libop/session/totals.h"

/* Selecting takes a byte for each event of each run. */
enum {
	EVENTS_TIMES_RUNS_LIMIT = 1 << 24
};

/* A row replaces the one with its id, or is the next. */
#define PUT_BY_ID(vec, row)                                                                        \
	({                                                                                         \
		const __typeof__(*(vec)->at) *put = (row);                                         \
		struct op_error *put_error = put->id > (vec)->count                                \
						     ? op_session_inconsistent("a table")          \
						     : op_vec_extend(vec, (size_t)put->id + 1);    \
		if (!put_error)                                                                    \
			(vec)->at[put->id] = *put;                                                 \
		put_error;                                                                         \
	})

static struct op_error *add_stacks(struct op_session *session, const struct op_stack_row *rows,
				   size_t count)
{
	uint32_t frames_used = session->files->frames_used;
	size_t id = session->stacks.count;

	OP_TRY(op_vec_reserve(&session->stacks, id + count));
	for (const struct op_stack_row *row = rows; row < rows + count; row++, id++) {
		uint32_t frame = row->frame ? row->frame - 1 : frames_used;

		if (!row->back_to_parent || row->back_to_parent > id ||
		    frame >= session->frames.count)
			return op_session_inconsistent("stacks");
		frames_used = MAX(frames_used, frame + 1);
		session->stacks.at[id] =
			(struct op_stack){ (uint32_t)(id - row->back_to_parent), frame };
	}
	session->stacks.count = id;
	session->files->frames_used = frames_used;
	return NULL;
}

static struct op_error *add_row(struct op_session *session, enum op_table_type type,
				const void *row)
{
	switch (type) {
	case OP_TABLE_EVENT:
		return PUT_BY_ID(&session->events, row);
	case OP_TABLE_RUN:
		return PUT_BY_ID(&session->runs, row);
	case OP_TABLE_SAMPLING:
		return PUT_BY_ID(&session->samplings, row);
	case OP_TABLE_QUALITY:
		return PUT_BY_ID(&session->qualities, row);
	case OP_TABLE_PROCESS:
		return PUT_BY_ID(&session->processes, row);
	case OP_TABLE_THREAD:
		return PUT_BY_ID(&session->threads, row);
	case OP_TABLE_REGION_NAME:
		return PUT_BY_ID(&session->region_names, row);
	case OP_TABLE_FRAME:
		return op_vec_push(&session->frames, *(const struct op_frame *)row);
	case OP_TABLE_ARC:
		return op_vec_push(&session->arcs, *(const struct op_arc *)row);
	default:
		return NULL;
	}
}

struct op_error *op_session_add_table(void *context, uint32_t epoch, const struct op_table *table)
{
	struct op_session *session = context;

	(void)epoch;
	if (table->type == OP_TABLE_STACK)
		return add_stacks(session, table->rows, table->count);
	for (size_t i = 0; i < table->count; i++)
		OP_TRY(add_row(session, table->type, op_table_row(table, i)));

	/* A run that never finished lasted as far as its last epoch. */
	if (table->type == OP_TABLE_EPOCH && table->count && session->runs.count) {
		const struct op_epoch_row *range = table->rows;
		struct op_run *run = op_vec_last(&session->runs);

		if (!run->finished && range->end > run->start)
			run->wall_ns = range->end - run->start;
	}
	return NULL;
}

struct image_reading {
	struct op_session *session;
	const struct op_stored_file *stored;
	struct op_totals totals;
};

static struct op_error *add_counts(struct image_reading *reading, const struct op_count *counts,
				   size_t count)
{
	struct op_sample_file *image = op_vec_last(&reading->session->images);

	if (!count)
		return NULL;
	if (reading->session->files->detail < OP_READ_COUNTS)
		return op_totals_add(&reading->totals, image, counts, count);
	OP_TRY(op_vec_reserve(&image->counts, image->counts.count + count));
	memcpy(image->counts.at + image->counts.count, counts, count * sizeof(*counts));
	image->counts.count += count;
	return NULL;
}

static struct op_error *add_to_image(void *context, uint32_t epoch, const struct op_table *table)
{
	struct image_reading *reading = context;
	const struct op_session *session = reading->session;
	const struct op_count *counts = table->rows;
	size_t start = 0;

	if (table->type != OP_TABLE_COUNT)
		return op_sample_file_add_table(op_vec_last(&session->images), epoch, table);
	for (size_t i = 0; i < table->count; i++) {
		if (counts[i].thread < session->threads.count &&
		    counts[i].event < session->events.count)
			continue;
		if (!op_session_is_compacted_ahead(session, reading->stored))
			return op_session_inconsistent(reading->stored->contents.name.text);
		OP_TRY(add_counts(reading, counts + start, i - start));
		start = i + 1;
	}
	return add_counts(reading, counts + start, table->count - start);
}

static struct op_error *read_image(struct image_reading *reading, uint32_t file)
{
	struct op_session *session = reading->session;
	const struct op_stored_file *stored = reading->stored = &session->files->all.at[file];
	uint32_t last_epoch = op_session_is_compacted_ahead(session, stored)
				      ? stored->contents.blocks.at[0].epoch
				      : session->epoch;

	OP_TRY(op_vec_extend(&session->images, session->images.count + 1));
	OP_TRY(op_session_visit_file(session, file, last_epoch, add_to_image, reading));
	if (!op_vec_last(&session->images)->header.path)
		return op_error_new(OP_ECORRUPT, "%s has no header", stored->contents.name.text);
	return op_sample_file_sort_symbols(op_vec_last(&session->images));
}

static struct op_error *check_tasks(const struct op_session *session)
{
	bool valid = session->runs.count && session->qualities.count <= session->runs.count;

	op_vec_each(sampling, &session->samplings)
		valid &= sampling->run < session->runs.count &&
			 sampling->event < session->events.count;
	op_vec_each(process, &session->processes)
		valid &= process->run < session->runs.count &&
			 (process->parent == OP_NONE || process->parent < session->processes.count);
	op_vec_each(thread, &session->threads)
		valid &= thread->process < session->processes.count;
	op_vec_each(name, &session->region_names)
		valid &= name->kind < OP_REGION_KINDS;
	if (valid && session->events.count > EVENTS_TIMES_RUNS_LIMIT / session->runs.count)
		return op_error_new(OP_EUNSUPPORTED, "%zu events in %zu runs are too many",
				    session->events.count, session->runs.count);
	return valid ? NULL : op_session_inconsistent("the session");
}

static struct op_error *check_frames(const struct op_session *session)
{
	bool valid = true;

	op_vec_each(frame, &session->frames)
		valid &= frame->image < session->images.count;
	op_vec_each(arc, &session->arcs)
		valid &= MAX(arc->caller.image, arc->callee.image) < session->images.count &&
			 arc->thread < session->threads.count && arc->event < session->events.count;
	return valid ? NULL : op_session_inconsistent("the session");
}

struct op_error *op_session_check_ids(const struct op_session *session)
{
	return check_tasks(session) ?: check_frames(session);
}

static bool has_imports(const struct op_session *session)
{
	op_vec_each(run, &session->runs) {
		if (run->scope == OP_SCOPE_IMPORT)
			return true;
	}
	return false;
}

static void image_reading_free(struct image_reading *reading)
{
	op_totals_free(&reading->totals);
}

static struct op_error *read_images(struct op_session *session)
{
	OP_AUTO_CLEAR(image_reading_free) struct image_reading reading = { session };
	struct op_session_files *files = session->files;

	if (files->detail < OP_READ_COUNTS)
		OP_TRY(op_totals_init(&reading.totals, session, files->detail));
	if ((files->detail == OP_READ_TIMELINE || files->detail == OP_READ_SAMPLES) &&
	    !has_imports(session))
		files->reader.unwanted = OP_TABLE_COUNT;
	for (uint32_t file = OP_FILE_IMAGES;
	     file < files->all.count && files->all.at[file].first_epoch <= session->epoch; file++)
		OP_TRY(read_image(&reading, file));
	return NULL;
}

static struct op_error *read_session(struct op_session *session)
{
	struct op_session_files *files = session->files;

	OP_TRY(op_session_find_whole_epochs(session));
	for (uint32_t file = OP_FILE_MANIFEST; file <= OP_FILE_STACKS; file++)
		OP_TRY(op_session_visit_file(session, file, session->epoch, op_session_add_table,
					     session));
	/* Only those who copy a session need its bytes. */
	if (files->detail != OP_READ_REGIONS)
		op_block_file_free(&files->all.at[OP_FILE_STACKS].contents);
	OP_TRY(check_tasks(session));
	OP_TRY(read_images(session));
	OP_TRY(check_frames(session));
	return op_bindings_apply(session);
}

/* The caller closes `*out` even after a failure. */
static struct op_error *new_session(const char *path, struct op_session **out)
{
	struct op_session *session = *out = calloc(1, sizeof(*session));

	OP_TRY_ALLOC(session);
	struct op_session_files *files = session->files = calloc(1, sizeof(*files));
	OP_TRY_ALLOC(files);
	files->reader.pool = &files->text;
	files->folder = -1;
	session->search = &files->no_search;
	OP_TRY_ALLOC(session->path = op_pool_string(&files->text, path));
	OP_TRY(op_vec_extend(&files->all, OP_FILE_IMAGES));
	return op_vec_extend(&session->stacks, OP_FIRST_STACK);
}

struct op_error *op_session_open(const char *path, enum op_session_detail detail,
				 struct op_session **out)
{
	OP_AUTO(op_session_close) struct op_session *session = NULL;

	OP_TRY(new_session(path, &session));
	session->files->detail = detail;
	session->files->folder = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (session->files->folder < 0 && errno == ENOTDIR)
		OP_TRY(op_zip_reader_open(path, &session->files->archive));
	else if (session->files->folder < 0)
		return op_error_errno("cannot read the session %s", path);
	OP_TRY(op_session_name_in(read_session(session), path));
	*out = OP_TAKE(session);
	return NULL;
}

struct op_error *op_session_new_import(const char *path, const char *inputs,
				       struct op_session **out)
{
	OP_AUTO(op_session_close) struct op_session *session = NULL;
	struct op_run run = { 0, OP_SCOPE_IMPORT, inputs,
			      .start_since_1970 = op_clock_read(CLOCK_REALTIME), .finished = true };

	OP_TRY(new_session(path, &session));
	OP_TRY(op_table_keep_text(OP_TABLE_RUN, &run, op_session_text(session)));
	OP_TRY(op_vec_push(&session->runs, run));
	OP_TRY(op_vec_push(&session->qualities, (struct op_quality){ .first_refusal = "" }));
	*out = OP_TAKE(session);
	return NULL;
}

struct op_pool *op_session_text(const struct op_session *session)
{
	return &session->files->text;
}

struct op_error *op_session_sort_symbols(struct op_session *session)
{
	op_vec_each(image, &session->images)
		OP_TRY(op_sample_file_sort_symbols(image));
	return NULL;
}

void op_session_close(struct op_session *session)
{
	if (!session)
		return;
	op_vec_each(image, &session->images)
		op_sample_file_free(image);
	op_vec_free(&session->events);
	op_vec_free(&session->runs);
	op_vec_free(&session->samplings);
	op_vec_free(&session->qualities);
	op_vec_free(&session->processes);
	op_vec_free(&session->threads);
	op_vec_free(&session->region_names);
	op_vec_free(&session->images);
	op_vec_free(&session->frames);
	op_vec_free(&session->stacks);
	op_vec_free(&session->arcs);
	if (session->files) {
		op_vec_each(stored, &session->files->all)
			op_block_file_free(&stored->contents);
		op_vec_free(&session->files->all);
		op_block_reader_free(&session->files->reader);
		op_pool_free(&session->files->text);
		op_search_free(&session->files->no_search);
		op_close(&session->files->folder);
		op_zip_reader_close(session->files->archive);
	}
	free(session->files);
	free(session);
}
