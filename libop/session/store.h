/* The folder that --session-dir names, with its sessions `current` and `previous`. */
#ifndef OP_SESSION_STORE_H
#define OP_SESSION_STORE_H

#include "libop/base/cleanup.h"
#include "libop/base/error.h"

#define OP_DEFAULT_STORE "opsis_data"
#define OP_OPROFILE_STORE "oprofile_data" /* the default of OProfile's tools */
/* Where OProfile's daemon kept its sessions, and where they are in an archive. */
#define OP_OPROFILE_SYSTEM_STORE "/var/lib/oprofile"

#define OP_CURRENT_SESSION "current"
#define OP_PREVIOUS_SESSION "previous"

/* Whether `path` is a session's own folder. Errors: OP_ESYSTEM if it may not be read. */
OP_MUST_CHECK struct op_error *op_store_is_session(const char *path, bool *is_session);

struct op_store;

/*
 * Create `folder` if need be, lock out other writers, and check that a new session could take its
 * place. No session is touched. Errors: OP_EREFUSED, OP_ESYSTEM.
 */
OP_MUST_CHECK struct op_error *op_store_open(const char *folder, struct op_store **store);

/*
 * The same, but what is written becomes `current` only through op_store_publish(), and is removed
 * by op_store_close() until then.
 */
OP_MUST_CHECK struct op_error *op_store_open_draft(const char *folder, struct op_store **store);
OP_MUST_CHECK struct op_error *op_store_publish(struct op_store *store);

/* A draft in a new folder under $TMPDIR, of which op_store_close() leaves nothing. */
OP_MUST_CHECK struct op_error *op_store_open_temporary(struct op_store **store);

/* Unlocks it, and removes any folder that op_store_open() made and that is still empty. */
void op_store_close(struct op_store *store);
OP_DEFINE_AUTO(struct op_store *, op_store_close);

const char *op_store_path(const struct op_store *store);
int op_store_fd(const struct op_store *store);

/* Remove the session `name`. Files that someone else put there stay, and so does their folder. */
OP_MUST_CHECK struct op_error *op_store_remove(struct op_store *store, const char *name);

/* The path of `current`, or of the draft, which may not exist yet. */
const char *op_store_current(const struct op_store *store);
bool op_store_has_current(const struct op_store *store);

/* Move `current` over `previous`, and make an empty `current`; or make an empty draft. */
OP_MUST_CHECK struct op_error *op_store_rotate(struct op_store *store);

#endif
