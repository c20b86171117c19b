#include "libop/base/folders.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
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

DIR *op_folder_list(int parent, const char *path)
{
	int fd = openat(parent, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	DIR *listing = fd < 0 ? NULL : fdopendir(fd);

	if (!listing)
		op_close(&fd);
	return listing;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
	(void)status, (void)type, (void)place;
	remove(path);
	return 0;
}

void op_folder_remove(const char *path)
{
	enum {
		OPEN_FOLDERS = 16
	};

	nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}
