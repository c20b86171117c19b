#include "libop/session/rolling.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <sys/stat.h>

#include "libop/base/clock.h"
#include "libop/base/file.h"
#include "libop/session/block.h"

#define NAME_PATTERN "[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]T??????.???Z"
#define NEW_LINK OP_LATEST_SESSION OP_DRAFT_SUFFIX

struct name {
	char text[40];
};

static struct name name_for(uint64_t since_1970)
{
	time_t seconds = (time_t)(since_1970 / OP_SECOND);
	struct name name;
	struct tm parts;
	size_t length =
		strftime(name.text, sizeof(name.text), "%FT%H%M%S", gmtime_r(&seconds, &parts));

	snprintf(name.text + length, sizeof(name.text) - length, ".%03uZ",
		 (unsigned)(since_1970 % OP_SECOND / OP_MILLISECOND));
	return name;
}

static bool is_there(const struct op_store *store, const char *name, struct stat *status)
{
	return !fstatat(op_store_fd(store), name, status, AT_SYMLINK_NOFOLLOW);
}

struct op_error *op_rolling_check(const struct op_store *store)
{
	struct stat status;

	if (!is_there(store, OP_LATEST_SESSION, &status) || S_ISLNK(status.st_mode))
		return NULL;
	return op_error_remedy(op_error_new(OP_EREFUSED, "%s/" OP_LATEST_SESSION " is in the way",
					    op_store_path(store)),
			       "move it, or choose another folder with --session-dir");
}

static struct op_error *link_latest(const struct op_store *store, const char *name)
{
	int folder = op_store_fd(store);
	struct stat status;

	OP_TRY(op_rolling_check(store));
	if (is_there(store, NEW_LINK, &status) && S_ISLNK(status.st_mode))
		unlinkat(folder, NEW_LINK, 0);
	if (symlinkat(name, folder, NEW_LINK) ||
	    renameat(folder, NEW_LINK, folder, OP_LATEST_SESSION))
		return op_error_errno("cannot link %s/" OP_LATEST_SESSION, op_store_path(store));
	return NULL;
}

static bool is_member(const struct op_store *store, const char *name)
{
	struct stat status;

	if (fnmatch(NAME_PATTERN, name, 0))
		return false;
	OP_AUTO_CLOSE int folder =
		openat(op_store_fd(store), name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	return !fstatat(folder, op_session_file_name(OP_FILE_MANIFEST).text, &status, 0);
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(((const struct name *)a)->text, ((const struct name *)b)->text);
}

/* `latest` stays whatever its name, for the clock may have been set back. */
static struct op_error *prune(struct op_store *store, const char *latest, uint64_t keep)
{
	OP_AUTO_VEC OP_VEC(struct name) older = { 0 };
	OP_AUTO(closedir) DIR *listing = opendir(op_store_path(store));

	if (!listing)
		return op_error_errno("cannot read %s", op_store_path(store));
	for (const struct dirent *entry; (entry = readdir(listing));) {
		if (!is_member(store, entry->d_name) || !strcmp(entry->d_name, latest))
			continue;
		OP_TRY(op_vec_extend(&older, older.count + 1));
		memcpy(op_vec_last(&older)->text, entry->d_name, strlen(entry->d_name) + 1);
	}
	op_vec_sort(&older, compare_names);
	for (size_t i = 0; i < older.count && older.count - i >= keep; i++)
		OP_TRY(op_store_remove(store, older.at[i].text));
	return NULL;
}

struct op_error *op_rolling_newest(const char *folder, struct op_pool *pool, const char **path)
{
	OP_AUTO(closedir) DIR *listing = opendir(folder);

	*path = NULL;
	for (const struct dirent *entry; listing && (entry = readdir(listing));) {
		if (!fnmatch(NAME_PATTERN, entry->d_name, 0) &&
		    (!*path || strcmp(entry->d_name, op_path_base(*path)) > 0))
			OP_TRY_ALLOC(*path = op_pool_printf(pool, "%s/%s", folder, entry->d_name));
	}
	return NULL;
}

struct op_error *op_rolling_add(struct op_store *store, uint64_t start_since_1970, uint64_t keep)
{
	struct name name = name_for(start_since_1970);
	struct stat status;

	while (is_there(store, name.text, &status))
		name = name_for(start_since_1970 += OP_MILLISECOND);
	if (renameat(op_store_fd(store), OP_CURRENT_SESSION, op_store_fd(store), name.text))
		return op_error_errno("cannot move %s to %s", op_store_current(store), name.text);
	OP_TRY(link_latest(store, name.text));
	return prune(store, name.text, keep);
}
