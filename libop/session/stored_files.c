#include "libop/session/stored_files.h"

#include <fcntl.h>

#include "libop/session/unpacking.h"

struct op_error *op_session_inconsistent(const char *what)
{
	return op_error_new(OP_ECORRUPT, "%s refers to something that it does not hold", what);
}

struct op_error *op_session_name_in(struct op_error *error, const char *path)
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

static bool is_wanted(const struct op_session_files *files, uint32_t file)
{
	if (file == OP_FILE_STACKS || file == OP_FILE_TIMELINE)
		return files->detail >= OP_READ_TIMELINE;
	if (file == OP_FILE_REGIONS)
		return files->detail >= OP_READ_SAMPLES;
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
		return op_session_inconsistent("manifest");
	OP_TRY(op_vec_extend(&files->all, (size_t)file + 1));

	struct op_stored_file *stored = &files->all.at[file];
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

struct op_error *op_session_visit_file(const struct op_session *session, uint32_t file,
				       uint32_t last_epoch, op_table_visitor *visit, void *context)
{
	/* A copy, since `visit` may move the vector. */
	struct op_block_file contents = session->files->all.at[file].contents;

	return op_block_file_visit_quickly(&contents, last_epoch, &session->files->reader, visit,
					   context);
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
struct op_error *op_session_find_whole_epochs(struct op_session *session)
{
	struct op_session_files *files = session->files;

	session->being_recorded = op_session_has_writer(files->folder);
	struct op_stored_file *manifest = &files->all.at[OP_FILE_MANIFEST];
	manifest->loaded = true;
	OP_TRY(load(session, OP_FILE_MANIFEST, &manifest->contents));
	session->epoch = op_block_file_last_epoch(&manifest->contents);
	OP_TRY(op_session_visit_file(session, OP_FILE_MANIFEST, session->epoch, check_epoch,
				     session));
	if (!session->epoch)
		return op_error_new(OP_ECORRUPT, "its %s is damaged or missing",
				    session->damaged_file ? session->damaged_file : "manifest");
	return NULL;
}

bool op_session_is_compacted_ahead(const struct op_session *session,
				   const struct op_stored_file *stored)
{
	return stored->first_epoch <= session->epoch && stored->contents.blocks.count &&
	       stored->contents.blocks.at[0].epoch > session->epoch;
}

bool op_session_whole_size(const struct op_session *session, uint32_t file, uint64_t *size)
{
	const struct op_stored_file *stored = &session->files->all.at[file];

	*size = 0;
	op_vec_each(block, &stored->contents.blocks) {
		if (block->epoch <= session->epoch)
			*size = block->end;
	}
	return !op_session_is_compacted_ahead(session, stored);
}

const struct op_block_file *op_session_stored_file(const struct op_session *session, uint32_t file)
{
	return &session->files->all.at[file].contents;
}
