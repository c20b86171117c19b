/* The finished sessions of a rolling recording. Each is named for its start, in UTC. */
#ifndef OP_SESSION_ROLLING_H
#define OP_SESSION_ROLLING_H

#include <stdint.h>

#include "libop/base/pool.h"
#include "libop/session/store.h"

/* A link to the one that was finished last. */
#define OP_LATEST_SESSION "latest"

/*
 * Make the store's `current`, whose writer is closed, the latest of the series by one rename. Then
 * remove the oldest, until `keep` are left. Errors: OP_ESYSTEM, OP_EREFUSED.
 */
OP_MUST_CHECK struct op_error *op_rolling_add(struct op_store *store, uint64_t start_since_1970,
					      uint64_t keep);

/* The path of the finished session in `folder` whose name is last, from `pool`; or NULL. */
OP_MUST_CHECK struct op_error *op_rolling_newest(const char *folder, struct op_pool *pool,
						 const char **path);

/* OP_EREFUSED if something else has the link's name. */
OP_MUST_CHECK struct op_error *op_rolling_check(const struct op_store *store);

#endif
