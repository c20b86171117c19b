/* Finding and opening a stored session, whether opsis or OProfile wrote it. */
#ifndef OP_IMPORT_STORED_H
#define OP_IMPORT_STORED_H

#include "libop/image/search.h"
#include "libop/session/reader.h"

/*
 * The folder of the session `name` in a store or an archive. A NULL name is `current`, or `folder`
 * itself if that is a session, or the latest of a series. A name that starts with "/" or "." is a
 * path. Errors: OP_ENOTFOUND, OP_ESYSTEM.
 */
OP_MUST_CHECK struct op_error *op_stored_find(const char *folder, const char *name,
					      struct op_pool *pool, const char **path);

/* If what that found is inside an archive's folder, `search` learns of it, from `pool`. */
OP_MUST_CHECK struct op_error *op_stored_notice_archive(const char *path, struct op_search *search,
							struct op_pool *pool);

/* Do that, and open the session. */
OP_MUST_CHECK struct op_error *op_stored_open(const char *path, struct op_search *search,
					      struct op_pool *pool, enum op_session_detail detail,
					      struct op_session **session);

#endif
