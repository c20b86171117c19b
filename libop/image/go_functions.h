/* The table of functions that Go's runtime needs for its tracebacks, and that `strip` leaves. */
#ifndef OP_IMAGE_GO_FUNCTIONS_H
#define OP_IMAGE_GO_FUNCTIONS_H

#include "libop/image/image.h"

struct op_go_function {
	struct op_range addresses;
	const char *name; /* it lasts as long as the image */
};
typedef OP_VEC(struct op_go_function) op_go_function_vec;

/*
 * Append the functions of a program from Go 1.18 or later. Any other image has none, and a damaged
 * table ends at the damage. Errors: OP_ENOMEM.
 */
OP_MUST_CHECK struct op_error *op_go_functions_read(const struct op_image *image,
						    op_go_function_vec *functions);

#endif
