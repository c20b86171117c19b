/* Making folders, and taking them back. */
#ifndef OP_BASE_FOLDERS_H
#define OP_BASE_FOLDERS_H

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

#endif
