#include "libop/base/folders.h"

#include <string.h>
#include <sys/stat.h>

#include "libop/base/cleanup.h"

struct op_error *op_folders_make_for(const char *path, mode_t mode, op_made_folders *made)
{
	for (const char *end = path; *end && (end = strchr(end + 1, '/'));) {
		OP_AUTO_FREE char *folder = strndup(path, (size_t)(end - path));

		OP_TRY_ALLOC(folder);
		bool is_new = !mkdir(folder, mode);
		if (!is_new && errno != EEXIST)
			return op_error_errno("cannot create %s", folder);
		if (is_new && made) {
			OP_TRY(op_vec_push(made, folder));
			folder = NULL;
		}
	}
	return NULL;
}

void op_folders_take_back(op_made_folders *made)
{
	for (size_t i = made->count; i--;)
		rmdir(made->at[i]);
	op_folders_keep(made);
}

void op_folders_keep(op_made_folders *made)
{
	while (made->count)
		free(made->at[--made->count]);
	op_vec_free(made);
}
