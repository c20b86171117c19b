#include "libop/session/follower.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "libop/session/bindings.h"
#include "libop/session/late_names.h"
#include "libop/session/reader_parts.h"

struct followed_file {
	struct op_block_mark taken;
	bool has_news;
};

struct op_follower {
	struct op_session *session;
	int folder;			       /* or the archive */
	uint32_t last_epoch;		       /* that may be taken */
	OP_VEC(struct followed_file) files;    /* by enum op_session_file */
	OP_VEC(struct op_frame) stored_frames; /* as they were before any binding */
	struct op_block_reader reader;
};

OP_DEFINE_AUTO(struct op_follower *, op_follower_close);

struct op_error *op_follower_open(const char *path, struct op_follower **out)
{
	OP_AUTO(op_follower_close) struct op_follower *follower = calloc(1, sizeof(*follower));

	OP_TRY_ALLOC(follower);
	follower->folder = open(path, O_PATH | O_CLOEXEC);
	if (follower->folder < 0)
		return op_error_errno("cannot follow the session %s", path);
	/* What this reads, the first step reads again: a row replaces the one with its id. */
	OP_TRY(op_session_open(path, OP_READ_PROGRAM_TOTALS, &follower->session));

	struct op_session *session = follower->session;
	follower->reader.pool = op_session_text(session);
	follower->last_epoch = session->damaged_file ? session->epoch : UINT32_MAX;
	OP_TRY(op_vec_extend(&follower->files, OP_FILE_IMAGES));
	*out = OP_TAKE(follower);
	return NULL;
}

void op_follower_close(struct op_follower *follower)
{
	if (!follower)
		return;
	op_session_close(follower->session);
	op_close(&follower->folder);
	op_vec_free(&follower->files);
	op_vec_free(&follower->stored_frames);
	op_block_reader_free(&follower->reader);
	free(follower);
}

struct op_session *op_follower_session(const struct op_follower *follower)
{
	return follower->session;
}

static struct op_error *take_blocks(struct op_follower *follower, uint32_t file,
				    uint32_t last_epoch, op_table_visitor *visit, void *context)
{
	OP_AUTO_CLEAR(op_block_file_free) struct op_block_file news = { 0 };
	OP_AUTO_CLOSE int fd = -1;

	OP_TRY(op_session_open_own_file(follower->session, op_session_file_name(file).text, &fd));
	OP_TRY(op_block_file_read_after(fd, file, last_epoch, &follower->files.at[file].taken,
					&news));
	follower->files.at[file].has_news = false;
	return op_block_file_visit(&news, UINT32_MAX, &follower->reader, visit, context);
}

static struct op_error *add_to_manifest(void *context, uint32_t epoch, const struct op_table *table)
{
	struct op_follower *follower = context;
	const struct op_appended_row *rows = table->rows;

	for (size_t i = 0; table->type == OP_TABLE_APPENDED && i < table->count; i++) {
		if (rows[i].file > follower->files.count)
			return op_error_new(OP_ECORRUPT, "the session's manifest skips a file");
		OP_TRY(op_vec_extend(&follower->files, (size_t)rows[i].file + 1));
		follower->files.at[rows[i].file].has_news = true;
	}
	follower->session->epoch = epoch;
	return op_session_add_table(follower->session, epoch, table);
}

/* It may be ahead of the manifest: what is kept of it are names, which do no harm early. */
static struct op_error *take_image(struct op_follower *follower, uint32_t file)
{
	struct op_session *session = follower->session;

	OP_TRY(op_vec_extend(&session->images, (size_t)file - OP_FILE_IMAGES + 1));
	struct op_sample_file *image = &session->images.at[file - OP_FILE_IMAGES];
	size_t symbols = image->symbols.count;

	OP_TRY(take_blocks(follower, file, UINT32_MAX, op_sample_file_add_table, image));
	op_vec_free(&image->counts);
	if (!image->header.path)
		return op_error_new(OP_ECORRUPT, "the session's %s has no header",
				    op_session_file_name(file).text);
	return symbols == image->symbols.count ? NULL : op_sample_file_sort_symbols(image);
}

/* A later binding overrules an earlier one, so all start again from what was stored. */
static struct op_error *bind_frames(struct op_follower *follower)
{
	struct op_session *session = follower->session;

	for (size_t id = 0; id < session->frames.count; id++) {
		if (id == follower->stored_frames.count)
			OP_TRY(op_vec_push(&follower->stored_frames, session->frames.at[id]));
		session->frames.at[id] = follower->stored_frames.at[id];
	}
	OP_TRY(op_session_check_ids(session));
	return op_bindings_apply(session);
}

struct op_error *op_follower_step(struct op_follower *follower, bool *has_news)
{
	struct op_session *session = follower->session;
	uint32_t epoch = follower->files.at[OP_FILE_MANIFEST].taken.epoch;

	session->being_recorded = op_session_has_writer(follower->folder);
	OP_TRY(take_blocks(follower, OP_FILE_MANIFEST, follower->last_epoch, add_to_manifest,
			   follower));
	*has_news = follower->files.at[OP_FILE_MANIFEST].taken.epoch != epoch;
	if (!*has_news)
		return NULL;
	OP_TRY(take_blocks(follower, OP_FILE_TASKS, session->epoch, op_session_add_table, session));
	OP_TRY(take_blocks(follower, OP_FILE_STACKS, session->epoch, op_session_add_table,
			   session));
	for (uint32_t file = OP_FILE_IMAGES; file < follower->files.count; file++) {
		if (follower->files.at[file].has_news)
			OP_TRY(take_image(follower, file));
	}
	OP_TRY(bind_frames(follower));
	return op_session_name_late(session);
}

struct op_error *op_follower_take_samples(struct op_follower *follower, op_sample_visitor *visit,
					  void *context)
{
	struct op_sample_walk walk = { follower->session, visit, context };

	return take_blocks(follower, OP_FILE_TIMELINE, follower->session->epoch,
			   op_session_visit_samples, &walk);
}

bool op_follower_is_replaced(const struct op_follower *follower, const char *path)
{
	struct stat ours, named;

	return !fstat(follower->folder, &ours) && !stat(path, &named) &&
	       (ours.st_dev != named.st_dev || ours.st_ino != named.st_ino);
}
