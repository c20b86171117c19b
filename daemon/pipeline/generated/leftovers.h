/* Files that are ours to remove, once their writers are done with them. A zeroed list is empty. */
#ifndef OP_GENERATED_LEFTOVERS_H
#define OP_GENERATED_LEFTOVERS_H

#include <sys/types.h>

#include "libop/base/vec.h"

enum op_leftover_kind {
	OP_LEFTOVER_JOURNAL, /* as soon as no process has it mapped */
	OP_LEFTOVER_DONE,    /* at once */
	OP_LEFTOVER_IN_USE,  /* at the end of the recording */
};

struct op_leftover {
	enum op_leftover_kind kind;
	int root;
	char *path; /* under that root */
	ino_t inode;
};
typedef OP_VEC(struct op_leftover) op_leftover_vec;

/* It copies `root` and `path`. */
OP_MUST_CHECK struct op_error *op_leftovers_add(op_leftover_vec *leftovers,
						struct op_leftover leftover);

/* Remove those that are due. With `is_last`, free the list too. */
void op_leftovers_sweep(op_leftover_vec *leftovers, bool is_last);

#endif
