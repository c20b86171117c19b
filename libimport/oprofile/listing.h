/* The files in the folder of an OProfile session. */
#ifndef OP_IMPORT_OPROFILE_LISTING_H
#define OP_IMPORT_OPROFILE_LISTING_H

#include "libimport/oprofile/file_name.h"

struct op_odb_entry {
	const char *path;
	struct op_odb_name name;
};

/* It starts zeroed. */
struct op_odb_listing {
	OP_VEC(struct op_odb_entry) entries; /* the sample files, by path */
	uint64_t lost;			     /* samples, as the files in stats/ count them */
	struct op_pool paths;
};

/* The strings of each `name` go to `text`. Errors: OP_ECORRUPT for a stray file, OP_ESYSTEM. */
OP_MUST_CHECK struct op_error *op_odb_list(const char *folder, struct op_pool *text,
					   struct op_odb_listing *listing);
void op_odb_listing_free(struct op_odb_listing *listing);

#endif
