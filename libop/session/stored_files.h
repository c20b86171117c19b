/* The files of an open session, and which of their epochs are whole. Private to libop/session. */
#ifndef OP_SESSION_STORED_FILES_H
#define OP_SESSION_STORED_FILES_H

#include "libop/session/block.h"
#include "libop/session/reader.h"
#include "libop/session/zip_reader.h"

struct op_stored_file {
	struct op_block_file contents;
	bool loaded;
	uint32_t first_epoch; /* in which the manifest says that it was written; 0 for never */
};

struct op_session_files {
	int folder;
	struct op_zip_reader *archive; /* in place of the folder, or NULL */
	struct op_search no_search;
	enum op_session_detail detail;
	OP_VEC(struct op_stored_file) all; /* by enum op_session_file */
	struct op_pool text;
	struct op_block_reader reader;
	uint32_t frames_used;
};

bool op_session_has_writer(int folder);

/* Load the files that `detail` needs, and set the session's `epoch` and what it says of damage. */
OP_MUST_CHECK struct op_error *op_session_find_whole_epochs(struct op_session *session);

/* Compaction may have merged later epochs into the first block, which has to be taken anyway. */
bool op_session_is_compacted_ahead(const struct op_session *session,
				   const struct op_stored_file *stored);

OP_MUST_CHECK struct op_error *op_session_visit_file(const struct op_session *session,
						     uint32_t file, uint32_t last_epoch,
						     op_table_visitor *visit, void *context);

/* OP_ECORRUPT, for an id in `what` that leads nowhere. */
OP_MUST_CHECK struct op_error *op_session_inconsistent(const char *what);

/* Say in `error`, which is taken and may be NULL, that the session at `path` cannot be read. */
OP_MUST_CHECK struct op_error *op_session_name_in(struct op_error *error, const char *path);

#endif
