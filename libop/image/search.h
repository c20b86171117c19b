/* Where else to look for the files that a session names. */
#ifndef OP_IMAGE_SEARCH_H
#define OP_IMAGE_SEARCH_H

#include "libop/base/pool.h"
#include "libop/image/debuginfod.h"
#include "libop/image/source_map.h"

typedef OP_VEC(const char *) op_path_vec;

struct op_listed_file {
	const char *path;
	struct op_build_id id;
};

struct op_named_path {
	const char *path;
	uint32_t previous; /* with that name, or OP_NONE */
};

/* The files under some folders, by name. Private to search.c. */
struct op_name_index {
	bool is_built;
	OP_VEC(struct op_named_path) entries;
	struct op_index_map last_with_name;
	struct op_pool text;
};

/* A zeroed one looks at the recorded paths alone. It borrows its strings. */
struct op_search {
	const char *archive;	   /* the top of a tree that oparchive made, or NULL */
	const char *root;	   /* stands for "/", or NULL */
	op_path_vec image_folders; /* searched by the last part of a path, with their subfolders */
	op_path_vec debug_folders; /* searched by build id, with their subfolders */
	op_source_map source_map;
	struct op_debuginfod servers;

	struct op_name_index in_folders, in_archive;
	/* The ELF files in `debug_folders`, once one has been missed under the usual names. */
	bool has_listed_debug_files;
	OP_VEC(struct op_listed_file) debug_files;
	struct op_pool text;
};

void op_search_free(struct op_search *search);

struct op_candidate {
	const char *path; /* interned */
	bool is_live;	  /* it is the recorded path itself */
	bool is_by_name;  /* only the last part of the path is the same */
};
typedef OP_VEC(struct op_candidate) op_candidate_vec;

/* Append the files that exist and may be the one recorded at `path`, the likeliest first. */
OP_MUST_CHECK struct op_error *op_search_candidates(struct op_search *search, const char *path,
						    struct op_pool *pool, op_candidate_vec *found);

/* Append those that have `name` anywhere in the archive. */
OP_MUST_CHECK struct op_error *op_search_in_archive(struct op_search *search, const char *name,
						    struct op_pool *pool, op_candidate_vec *found);

#endif
