/* Finding the files of an OProfile session, which knows each by its path and mtime alone. */
#ifndef OP_IMPORT_OPROFILE_LOCATE_H
#define OP_IMPORT_OPROFILE_LOCATE_H

#include "libop/image/image.h"
#include "libop/image/search.h"

struct op_odb_location {
	const char *path;
	bool is_unverified; /* a copy with another mtime, which copying changes */
};

/* `path` is interned in `pool`. Errors say why no file can be trusted to be the sampled one. */
OP_MUST_CHECK struct op_error *op_odb_locate(struct op_search *search, const char *path,
					     uint64_t mtime, struct op_pool *pool,
					     struct op_odb_location *location);

/*
 * The .jo that has `name` within the samples in `folder`. `*found` is NULL if there is none, and
 * `*shown` is its path without that of the archive.
 */
OP_MUST_CHECK struct op_error *op_odb_locate_jit_file(struct op_search *search, const char *folder,
						      const char *name, struct op_pool *pool,
						      const char **found, const char **shown);

/* The SPU program that a sample file's `embedded_offset` picks in the file at `path`. */
OP_MUST_CHECK struct op_error *op_odb_open_spu(const char *path, uint64_t embedded_offset,
					       struct op_image **image);

#endif
