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
		OP_TRY(consider(op_pool_printf(pool, "%s/" OP_LATEST_SESSION, folder), &best));
	*path = best.path;
	if (best.path)
		return NULL;
	return op_error_remedy(op_error_new(OP_ENOTFOUND, "there is no session %s%sin %s",
					    name ?: "", name ? " " : "", folder),
			       "make one with 'opsis record COMMAND', or name another folder with "
			       "--session-dir");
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
