/*
 * Opening the files that a session names, wherever its `search` says that they are now. Each error
 * is a clause that says what is wrong and where opsis looked. It costs that file's detail only.
 */
#ifndef OP_SESSION_LOOKUP_H
#define OP_SESSION_LOOKUP_H

#include "libop/base/buffer.h"
#include "libop/image/lines.h"
#include "libop/session/reader.h"

/*
 * The very image that ran, with its code: a file, an embedded or kept image, generated code or the
 * vDSO. Read it through its descriptor, since it may have no path.
 * Errors: OP_ENOTFOUND; OP_EREFUSED if only another version was found; OP_EUNSUPPORTED for the
 * kinds whose code no file holds.
 */
OP_MUST_CHECK struct op_error *op_session_open_image(const struct op_session *session,
						     uint32_t image, struct op_image **out);

/* Its lines, from the image or from its debug file. Errors: the same. */
OP_MUST_CHECK struct op_error *op_session_open_lines(const struct op_session *session,
						     uint32_t image, struct op_lines **lines);

/* The files that those lines are in. `files` starts zeroed; close it even after a failure. */
OP_MUST_CHECK struct op_error *op_session_open_debug_files(const struct op_session *session,
							   uint32_t image,
							   struct op_debug_files *files);

/*
 * A file with its full symbol table, from outside the session. NULL, and no error, if that is the
 * very file that the session's names came from. Errors: OP_ENOTFOUND.
 */
OP_MUST_CHECK struct op_error *op_session_open_symbols(const struct op_session *session,
						       uint32_t image, struct op_image **out);

/*
 * What an archive calls its copies, relative to the session's folder: of an image, of the debug
 * file with this build id, which may be empty, and of a source. Interned; NULL when memory runs
 * out.
 */
const char *op_session_image_name(const struct op_session *session, uint32_t image,
				  struct op_pool *pool);
const char *op_session_debug_name(uint32_t image, const struct op_build_id *id,
				  struct op_pool *pool);
const char *op_session_source_name(uint32_t image, const char *path, struct op_pool *pool);

struct op_source_text {
	char *path;	   /* where it was found, to show */
	uint64_t mtime_ns; /* 0 if it is not known */
	struct op_buffer bytes;
};

/*
 * Read the source file that the lines of `image` call `file`, in `folder`, which may be NULL.
 * `text` starts zeroed. A NUL, which is not counted, follows the bytes. Errors: OP_ENOTFOUND.
 */
OP_MUST_CHECK struct op_error *op_session_read_source(const struct op_session *session,
						      uint32_t image, const char *folder,
						      const char *file,
						      struct op_source_text *text);
void op_source_text_free(struct op_source_text *text);

#endif
