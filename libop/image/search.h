/* Where else to look for the files that a session names. */
#ifndef OP_IMAGE_SEARCH_H
#define OP_IMAGE_SEARCH_H

#include "libop/image/debuginfod.h"
#include "libop/image/source_map.h"

typedef OP_VEC(const char *) op_path_vec;

struct op_listed_file {
	const char *path;
	struct op_build_id id;
};

/* A zeroed one looks at the recorded paths alone. It borrows its strings. */
struct op_search {
	const char *root;	   /* stands for "/", or NULL */
	op_path_vec image_folders; /* searched by the last part of a path, with their subfolders */
	op_path_vec debug_folders; /* searched by build id, with their subfolders */
	op_source_map source_map;
	struct op_debuginfod servers;

	/* The ELF files in `debug_folders`, once one has been missed under the usual names. */
	bool has_listed_debug_files;
	OP_VEC(struct op_listed_file) debug_files;
	struct op_pool text;
};

#endif
