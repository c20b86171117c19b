/* What the path of one of OProfile's sample files says about its samples. */
#ifndef OP_IMPORT_OPROFILE_FILE_NAME_H
#define OP_IMPORT_OPROFILE_FILE_NAME_H

#include "libop/base/pool.h"
#include "libop/base/vec.h"

/* Its strings are interned. */
struct op_odb_image_name {
	const char *path; /* or the label of an anonymous range; NULL if there is no such image */
	const char
		*jit_file; /* for such a range: where its .jo would be in the session; else NULL */
};

struct op_odb_name {
	const char *program;
	struct op_odb_image_name image, callee; /* only a file of arcs has a callee */
	const char *event;
	uint32_t count, unit_mask;
	uint32_t pid, tid, cpu; /* OP_NONE for "all" */
};

/* `path` starts with {root} or {kern}, and `shown` is for errors. Errors: OP_ECORRUPT. */
OP_MUST_CHECK struct op_error *op_odb_name_parse(const char *path, const char *shown,
						 struct op_pool *pool, struct op_odb_name *name);

#endif
