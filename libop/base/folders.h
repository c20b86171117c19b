/* Making, listing and removing folders. */
#ifndef OP_BASE_FOLDERS_H
#define OP_BASE_FOLDERS_H

#include <dirent.h>
#include <sys/types.h>

#include "libop/base/vec.h"

/* Those that did not exist before, outermost first. It starts zeroed. */
typedef OP_VEC(char *) op_made_folders;

/* Make each folder that lies before a slash in `path`. `made` may be NULL. */
OP_MUST_CHECK struct op_error *op_folders_make_for(const char *path, mode_t mode,
						   op_made_folders *made);

/* Remove those that are empty, and free the list. */
void op_folders_take_back(op_made_folders *made);

/* Only free the list. */
void op_folders_keep(op_made_folders *made);

/* The entries of the folder at `path` under `parent`. NULL on failure, with errno set. */
DIR *op_folder_list(int parent, const char *path);

/* Remove it with all in it, as far as that can be done. No link or mount point is followed. */
void op_folder_remove(const char *path);

#endif
