#include "libop/session/reader.h"

#include <fcntl.h>
#include <sys/param.h>

#include "libop/base/clock.h"
#include "libop/session/bindings.h"
#include "libop/session/reader_parts.h"
#include "libop/session/zip_reader.h"

/* Selecting takes a byte for each event of each run. */
enum {
	EVENTS_TIMES_RUNS_LIMIT = 1 << 24
};

struct stored_file {
	struct op_block_file contents;
	bool loaded;
	uint32_t first_epoch; /* in which the manifest says that it was written; 0 for never */
};

struct op_session_files {
	int folder;
	struct op_zip_reader *archive; /* in place of the folder, or NULL */
	struct op_search no_search;
	enum op_session_detail detail;
	OP_VEC(struct stored_file) all; /* by enum op_session_file */
	struct op_pool text;
	struct op_block_reader reader;
	uint32_t frames_used;
};

static struct op_error *inconsistent(const char *what)
{
	return op_error_new(OP_ECORRUPT, "%s refers to something that it does not hold", what);
}

static bool is_wanted(const struct op_session_files *files, uint32_t file)
{
	if (file == OP_FILE_STACKS || file == OP_FILE_TIMELINE)
		return files->detail >= OP_READ_TIMELINE;
	if (file == OP_FILE_REGIONS)
		return files->detail >= OP_READ_REGIONS;
	return file < OP_FIXED_FILES || file >= OP_FILE_IMAGES;
}

struct op_error *op_session_open_own_file(const struct op_session *session, const char *name,
					  int *fd)
{
	const struct op_session_files *files = session->files;

	*fd = -1;
	if (!files->archive && files->folder < 0)
		return NULL; /* it was made in memory */
	return files->archive ? op_zip_reader_unpack(files->archive, name, fd)
			      : op_folder_open_file(files->folder, name, fd);
}

static struct op_error *load(const struct op_session *session, uint32_t file,
			     struct op_block_file *contents)
{
	OP_AUTO_CLOSE int fd = -1;

	OP_TRY(op_session_open_own_file(session, op_session_file_name(file).text, &fd));
	return op_block_file_read_from(fd, file, contents);
}

/* Note that `epoch` needs a block of `file`; if it is not there, that epoch is not whole. */
static struct op_error *require_block(struct op_session *session, uint32_t file, uint32_t epoch)
{
	struct op_session_files *files = session->files;

	if (epoch > session->epoch || !is_wanted(files, file))
		return NULL;
	if (file > files->all.count)
		return inconsistent("manifest");
	OP_TRY(op_vec_extend(&files->all, (size_t)file + 1));

	struct stored_file *stored = &files->all.at[file];
	if (!OP_EXCHANGE(stored->loaded, true)) {
		stored->first_epoch = epoch;
		OP_TRY(load(session, file, &stored->contents));
	}
	if (op_block_file_last_epoch(&stored->contents) < epoch) {
		session->epochs_dropped = session->epoch - (epoch - 1);
		session->epoch = epoch - 1;
		OP_TRY_ALLOC(session->damaged_file =
				     op_pool_string(&files->text, stored->contents.name.text));
	}
	return NULL;
}

static struct op_error *check_epoch(void *context, uint32_t epoch, const struct op_table *table)
{
	const struct op_appended_row *rows = table->rows;

	for (size_t i = 0; table->type == OP_TABLE_APPENDED && i < table->count; i++)
		OP_TRY(require_block(context, rows[i].file, epoch));
	return NULL;
}

static struct op_error *visit_file(const struct op_session *session, uint32_t file,
				   uint32_t last_epoch, op_table_visitor *visit, void *context)
{
	/* A copy, since `visit` may move the vector. */
	struct op_block_file contents = session->files->all.at[file].contents;

	return op_block_file_visit(&contents, last_epoch, &session->files->reader, visit, context);
}

bool op_session_has_writer(int folder)
{
	struct flock lock = { .l_type = F_RDLCK };
	OP_AUTO_CLOSE int fd = -1;

	op_error_free(
		op_folder_open_file(folder, op_session_file_name(OP_FILE_MANIFEST).text, &fd));
	return !fcntl(fd, F_OFD_GETLK, &lock) && lock.l_type != F_UNLCK;
}

/* The manifest is written last and read first, so all that it lists has reached the other files. */
static struct op_error *find_whole_epochs(struct op_session *session)
{
	struct op_session_files *files = session->files;

	session->being_recorded = op_session_has_writer(files->folder);
	struct stored_file *manifest = &files->all.at[OP_FILE_MANIFEST];
	manifest->loaded = true;
	OP_TRY(load(session, OP_FILE_MANIFEST, &manifest->contents));
	session->epoch = op_block_file_last_epoch(&manifest->contents);
	OP_TRY(visit_file(session, OP_FILE_MANIFEST, session->epoch, check_epoch, session));
	if (!session->epoch)
		return op_error_new(OP_ECORRUPT, "its %s is damaged or missing",
				    session->damaged_file ? session->damaged_file : "manifest");
	return NULL;
}

/* A row replaces the one with its id, or is the next. */
#define PUT_BY_ID(vec, row)                                                                        \
	({                                                                                         \
		const __typeof__(*(vec)->at) *put = (row);                                         \
		struct op_error *put_error = put->id > (vec)->count                                \
						     ? inconsistent("a table")                     \
						     : op_vec_extend(vec, (size_t)put->id + 1);    \
		if (!put_error)                                                                    \
			(vec)->at[put->id] = *put;                                                 \
		put_error;                                                                         \
	})

static struct op_error *add_stack(struct op_session *session, const struct op_stack_row *row)
{
	size_t id = session->stacks.count;
	struct op_stack stack = {
		.parent = (uint32_t)(id - row->back_to_parent),
		.frame = row->frame ? row->frame - 1 : session->files->frames_used,
	};

	if (!row->back_to_parent || row->back_to_parent > id ||
	    stack.frame >= session->frames.count)
		return inconsistent("stacks");
	session->files->frames_used = MAX(session->files->frames_used, stack.frame + 1);
	return op_vec_push(&session->stacks, stack);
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
	case OP_TABLE_STACK:
		return add_stack(session, row);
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

/* Compaction may have merged later epochs into the first block, which has to be taken anyway. */
static bool is_compacted_ahead(const struct op_session *session, const struct stored_file *stored)
{
	return stored->first_epoch <= session->epoch && stored->contents.blocks.count &&
	       stored->contents.blocks.at[0].epoch > session->epoch;
}

static struct op_error *read_image(struct op_session *session, uint32_t file)
{
	const struct stored_file *stored = &session->files->all.at[file];
	bool ahead = is_compacted_ahead(session, stored);
	size_t kept = 0;

	OP_TRY(op_vec_extend(&session->images, session->images.count + 1));
	struct op_sample_file *image = op_vec_last(&session->images);
	OP_TRY(visit_file(session, file,
			  ahead ? stored->contents.blocks.at[0].epoch : session->epoch,
			  op_sample_file_add_table, image));
	if (!image->header.path)
		return op_error_new(OP_ECORRUPT, "%s has no header", stored->contents.name.text);

	op_vec_each(count, &image->counts) {
		if (count->thread < session->threads.count && count->event < session->events.count)
			image->counts.at[kept++] = *count;
		else if (!ahead)
			return inconsistent(stored->contents.name.text);
	}
	image->counts.count = kept;
	return op_sample_file_sort_symbols(image);
}

struct op_error *op_session_check_ids(const struct op_session *session)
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
	op_vec_each(frame, &session->frames)
		valid &= frame->image < session->images.count;
	op_vec_each(arc, &session->arcs)
		valid &= MAX(arc->caller.image, arc->callee.image) < session->images.count &&
			 arc->thread < session->threads.count && arc->event < session->events.count;
	if (valid && session->events.count > EVENTS_TIMES_RUNS_LIMIT / session->runs.count)
		return op_error_new(OP_EUNSUPPORTED, "%zu events in %zu runs are too many",
				    session->events.count, session->runs.count);
	return valid ? NULL : inconsistent("the session");
}

static bool has_imports(const struct op_session *session)
{
	op_vec_each(run, &session->runs) {
		if (run->scope == OP_SCOPE_IMPORT)
			return true;
	}
	return false;
}

static struct op_error *read_session(struct op_session *session)
{
	struct op_session_files *files = session->files;

	OP_TRY(find_whole_epochs(session));
	OP_TRY(visit_file(session, OP_FILE_MANIFEST, session->epoch, op_session_add_table,
			  session));
	OP_TRY(visit_file(session, OP_FILE_TASKS, session->epoch, op_session_add_table, session));
	OP_TRY(visit_file(session, OP_FILE_STACKS, session->epoch, op_session_add_table, session));
	if (files->detail == OP_READ_SAMPLES && !has_imports(session))
		files->reader.unwanted = OP_TABLE_COUNT;
	for (uint32_t file = OP_FILE_IMAGES;
	     file < files->all.count && files->all.at[file].first_epoch <= session->epoch; file++)
		OP_TRY(read_image(session, file));
	OP_TRY(op_session_check_ids(session));
	return op_bindings_apply(session);
}

static struct op_error *name_session(struct op_error *error, const char *path)
{
	if (!error || error->code == OP_ENOMEM)
		return error;
	struct op_error *named =
		op_error_new(error->code, "cannot read the session %s: %s", path, error->message);
	if (error->remedy || error->code == OP_ECORRUPT)
		named = op_error_remedy(named, "%s",
					error->remedy ? error->remedy : "record it again");
	op_error_free(error);
	return named;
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
	OP_TRY(name_session(read_session(session), path));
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

enum {
	PREFETCH_DISTANCE = 16
};

/* Visitors ask for a sample's last frame, which in a huge session is two cache misses away. */
static inline __attribute__((always_inline)) void prefetch_leaves(const struct op_session *session,
								  const struct op_sample *sample)
{
	uint32_t far = sample[PREFETCH_DISTANCE].stack, near = sample[PREFETCH_DISTANCE / 2].stack;

	if (MAX(far, near) >= session->stacks.count || near < OP_FIRST_STACK)
		return;
	__builtin_prefetch(&session->stacks.at[far]);
	__builtin_prefetch(&session->frames.at[session->stacks.at[near].frame]);
}

struct op_error *op_session_visit_samples(void *context, uint32_t epoch,
					  const struct op_table *table)
{
	const struct op_sample_walk *walk = context;
	const struct op_session *session = walk->session;
	const struct op_sample *samples = table->rows;

	(void)epoch;
	for (size_t i = 0; table->type == OP_TABLE_SAMPLE && i < table->count; i++) {
		const struct op_sample *sample = &samples[i];

		if (i + PREFETCH_DISTANCE < table->count)
			prefetch_leaves(session, sample);
		if (sample->thread >= session->threads.count ||
		    sample->event >= session->events.count || sample->stack < OP_FIRST_STACK ||
		    sample->stack >= session->stacks.count)
			return inconsistent("timeline");
		OP_TRY(walk->visit(walk->context, sample));
	}
	return NULL;
}

struct op_error *op_session_each_sample(const struct op_session *session, op_sample_visitor *visit,
					void *context)
{
	struct op_sample_walk walk = { session, visit, context };

	return name_session(visit_file(session, OP_FILE_TIMELINE, session->epoch,
				       op_session_visit_samples, &walk),
			    session->path);
}

struct region_walk {
	const struct op_session *session;
	const struct op_region_visitor *visitor;
};

static struct op_error *check_region(const struct op_session *session, uint32_t thread,
				     uint32_t name)
{
	return thread < session->threads.count && name < session->region_names.count
		       ? NULL
		       : inconsistent("regions");
}

static struct op_error *visit_regions(void *context, uint32_t epoch, const struct op_table *table)
{
	const struct region_walk *walk = context;
	const struct op_region_visitor *visitor = walk->visitor;
	const struct op_region *regions = table->rows;
	const struct op_instant *instants = table->rows;

	(void)epoch;
	for (size_t i = 0; table->type == OP_TABLE_REGION && i < table->count; i++) {
		OP_TRY(check_region(walk->session, regions[i].thread, regions[i].name));
		OP_TRY(visitor->region(visitor->context, &regions[i]));
	}
	for (size_t i = 0; table->type == OP_TABLE_INSTANT && i < table->count; i++) {
		OP_TRY(check_region(walk->session, instants[i].thread, instants[i].name));
		OP_TRY(visitor->instant(visitor->context, &instants[i]));
	}
	return NULL;
}

struct op_error *op_session_each_region(const struct op_session *session,
					const struct op_region_visitor *visitor)
{
	struct region_walk walk = { session, visitor };

	return name_session(
		visit_file(session, OP_FILE_REGIONS, session->epoch, visit_regions, &walk),
		session->path);
}

bool op_session_whole_size(const struct op_session *session, uint32_t file, uint64_t *size)
{
	const struct stored_file *stored = &session->files->all.at[file];

	*size = 0;
	op_vec_each(block, &stored->contents.blocks) {
		if (block->epoch <= session->epoch)
			*size = block->end;
	}
	return !is_compacted_ahead(session, stored);
}

const struct op_block_file *op_session_stored_file(const struct op_session *session, uint32_t file)
{
	return &session->files->all.at[file].contents;
}
