/* The tables of returns that marker routines jump into, found in an image by their signatures. */
#ifndef OP_DECODE_TABLES_H
#define OP_DECODE_TABLES_H

#include "libop/image/image.h"

struct op_pt_table {
	uint32_t slots; /* 0 if the image has no such table */
	uint32_t slot_size;
	struct op_file_offset start; /* of the first slot; it need not be aligned */

	bool has_jump; /* the indirect jump into it is where Intel's routines have it */
	struct op_file_offset jump; /* 2 to 5 bytes before the signature */
	uint8_t jump_register;	    /* as x86 encodes it: ax, cx, dx, bx, sp, bp, si, di */
};

struct op_pt_tables {
	struct op_pt_table mark, byte;
	bool is_ours; /* so it reports through the journal too */
};

/*
 * Search the code of `image`, which needs no symbols. Having no tables is no error.
 * Errors: OP_ENOMEM, and OP_ECORRUPT if the code cannot be read.
 */
OP_MUST_CHECK struct op_error *op_pt_tables_find(const struct op_image *image,
						 struct op_pt_tables *tables);

/* Whether a slot starts `distance` bytes after the table's start, and if so its value. */
bool op_pt_table_value(const struct op_pt_table *table, uint64_t distance, uint8_t *value);

#endif
