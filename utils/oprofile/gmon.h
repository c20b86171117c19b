/* gprof's file, version 1. */
#ifndef OP_OPROFILE_GMON_H
#define OP_OPROFILE_GMON_H

#include <stdio.h>

#include "libop/image/image.h"
#include "libpp/grid_rows.h"

/*
 * Write the histogram of `rows`, and the arcs that end in them and start in the same image.
 * They have details, one column and one image, whose word size and byte order the file takes.
 * A failed write is left for the stream to tell.
 */
OP_MUST_CHECK struct op_error *op_gmon_write(FILE *out, const struct op_image_info *image,
					     const op_grid_row_vec *rows);

#endif
