/* Where else to look for the files that a session names. */
#ifndef OP_IMAGE_SEARCH_H
#define OP_IMAGE_SEARCH_H

#include "libop/base/vec.h"

typedef OP_VEC(const char *) op_path_vec;

/* A zeroed one looks at the recorded paths alone. It borrows its strings. */
struct op_search {
	const char *root;	   /* stands for "/", or NULL */
	op_path_vec image_folders; /* searched by the last part of a path, with their subfolders */
};

#endif
