/* The folder that --session-dir names, with its sessions `current` and `previous`. */
#ifndef OP_SESSION_STORE_H
#define OP_SESSION_STORE_H

#include "libop/base/cleanup.h"
#include "libop/base/error.h"

#define OP_DEFAULT_STORE "opsis_data"
#define OP_PREVIOUS_SESSION "previous"
#define OP_OPROFILE_STORE "oprofile_data" /* the default of OProfile's tools */

/*
 * The session to read in `folder`: its `current`, or itself if it is a session or an archive. The
 * caller frees `*session_path`. Errors: OP_ENOTFOUND, OP_ESYSTEM.
 */
OP_MUST_CHECK struct op_error *op_store_find_session(const char *folder, char **session_path);

struct op_store;

/*
 * Create `folder` if need be, lock out other writers, and check that a new session could take its
 * place. No session is touched. Errors: OP_EREFUSED, OP_ESYSTEM.
 */
OP_MUST_CHECK struct op_error *op_store_open(const char *folder, struct op_store **store);

/* Unlocks it, and removes any folder that op_store_open() made and that is still empty. */
void op_store_close(struct op_store *store);

/* The path of `current`, which may not exist yet. */
const char *op_store_current(const struct op_store *store);
bool op_store_has_current(const struct op_store *store);

/* Move `current` over `previous`, and make an empty `current`. */
OP_MUST_CHECK struct op_error *op_store_rotate(struct op_store *store);

#endif
