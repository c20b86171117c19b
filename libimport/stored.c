#include "libimport/stored.h"

#include <sys/stat.h>

#include "libimport/oprofile/session.h"
#include "libop/base/clock.h"
#include "libop/session/rolling.h"

struct best {
	const char *path;
	uint64_t mtime;
};

/* Both may have recorded in one folder. The later session is the one that its name means. */
static struct op_error *consider(const char *path, struct best *best)
{
	struct stat status;
	bool is_ours;

	OP_TRY_ALLOC(path);
	OP_TRY(op_store_is_session(path, &is_ours));
	if ((is_ours || op_oprofile_session_is_at(path)) && !stat(path, &status) &&
	    (!best->path || op_timespec_ns(status.st_mtim) > best->mtime))
		*best = (struct best){ path, op_timespec_ns(status.st_mtim) };
	return NULL;
}

/* A recorder may have been killed before it had moved the link. */
static struct op_error *consider_series(const char *folder, struct op_pool *pool, struct best *best)
{
	const char *newest;

	OP_TRY(consider(op_pool_printf(pool, "%s/" OP_LATEST_SESSION, folder), best));
	OP_TRY(op_rolling_newest(folder, pool, &newest));
	return newest ? consider(newest, best) : NULL;
}

static struct op_error *not_found(const char *folder, const char *name, struct op_pool *pool)
{
	struct best previous = { 0 };

	if (!name)
		OP_TRY(consider(op_pool_printf(pool, "%s/" OP_PREVIOUS_SESSION, folder),
				&previous));
	struct op_error *error = op_error_new(OP_ENOTFOUND, "there is no session %s%sin %s",
					      name ?: "", name ? " " : "", folder);
	if (previous.path)
		return op_error_remedy(error,
				       "the last recording has written nothing; the one before it "
				       "is read with --session-dir %s",
				       previous.path);
	return op_error_remedy(error, "make one with 'opsis record COMMAND', or name another "
				      "folder with --session-dir");
}

struct op_error *op_stored_find(const char *folder, const char *name, struct op_pool *pool,
				const char **path)
{
	static const char *const places[] = { "", "/samples", OP_OPROFILE_SYSTEM_STORE,
					      OP_OPROFILE_SYSTEM_STORE "/samples" };
	struct best best = { 0 };
	struct stat status;

	if (name && (*name == '/' || *name == '.'))
		folder = OP_TAKE(name);
	if (!name && !stat(folder, &status) && S_ISREG(status.st_mode))
		return (*path = op_pool_string(pool, folder)) ? NULL : op_error_nomem();
	for (size_t i = 0; i < OP_COUNT_OF(places); i++)
		OP_TRY(consider(op_pool_printf(pool, "%s%s/%s", folder, places[i],
					       name ?: OP_CURRENT_SESSION),
				&best));
	if (!best.path && !name)
		OP_TRY(consider(op_pool_string(pool, folder), &best));
	if (!best.path && !name)
		OP_TRY(consider_series(folder, pool, &best));
	*path = best.path;
	return best.path ? NULL : not_found(folder, name, pool);
}

struct op_error *op_stored_notice_archive(const char *path, struct op_search *search,
					  struct op_pool *pool)
{
	OP_AUTO_FREE char *real = realpath(path, NULL);
	const char *store = real ? strstr(real, OP_OPROFILE_SYSTEM_STORE "/") : NULL;

	if (store && store > real)
		OP_TRY_ALLOC(search->archive = op_pool_copy(pool, real, (size_t)(store - real)));
	return NULL;
}

struct op_error *op_stored_open(const char *path, struct op_search *search, struct op_pool *pool,
				enum op_session_detail detail, struct op_session **session)
{
	OP_TRY(op_stored_notice_archive(path, search, pool));
	return op_oprofile_session_is_at(path)
		       ? op_oprofile_session_open(path, search, detail, session)
		       : op_session_open(path, detail, session);
}
