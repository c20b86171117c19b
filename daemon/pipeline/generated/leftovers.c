#include "daemon/pipeline/generated/leftovers.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <sys/stat.h>

#include "libop/base/file.h"
#include "libop/base/guard.h"
#include "libop/journal/folder.h"

/* True if it is gone, or is no longer the file that was meant. */
static bool try_removing(const struct op_leftover *leftover, bool is_last)
{
	const char *name = op_path_base(leftover->path);
	OP_AUTO_FREE char *parent = strndup(leftover->path, (size_t)(name - leftover->path));
	struct stat status;

	if (!parent)
		return false;
	OP_AUTO_CLOSE int folder = op_guard_find_under(leftover->root, parent, 0);

	if (fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) || status.st_ino != leftover->inode)
		return true;
	if (leftover->kind == OP_LEFTOVER_IN_USE && !is_last)
		return false;
	if (leftover->kind != OP_LEFTOVER_JOURNAL) {
		unlinkat(folder, name, 0);
		return true;
	}
	if (!op_journal_remove_unused(folder, name))
		return false;
	/* The folder goes too if it is empty, unless the user chose it. */
	if (!fnmatch(OP_JOURNAL_FOLDER_PATTERN "/", parent, FNM_EXTMATCH))
		unlinkat(leftover->root, parent, AT_REMOVEDIR);
	return true;
}

struct op_error *op_leftovers_add(op_leftover_vec *leftovers, struct op_leftover leftover)
{
	if (try_removing(&leftover, false))
		return NULL;
	OP_TRY(op_vec_reserve(leftovers, leftovers->count + 1));
	OP_TRY_ALLOC(leftover.path = strdup(leftover.path));
	leftover.root = fcntl(leftover.root, F_DUPFD_CLOEXEC, 0);
	leftovers->at[leftovers->count++] = leftover;
	return NULL;
}

void op_leftovers_sweep(op_leftover_vec *leftovers, bool is_last)
{
	size_t kept = 0;

	op_vec_each(leftover, leftovers) {
		if (!try_removing(leftover, is_last) && !is_last) {
			leftovers->at[kept++] = *leftover;
			continue;
		}
		op_close(&leftover->root);
		free(leftover->path);
	}
	leftovers->count = kept;
	if (is_last)
		op_vec_free(leftovers);
}
