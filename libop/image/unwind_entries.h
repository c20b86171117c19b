/* The extent of each function that .eh_frame describes: all that stripping leaves of it. */
#ifndef OP_IMAGE_UNWIND_ENTRIES_H
#define OP_IMAGE_UNWIND_ENTRIES_H

#include "libop/base/parse.h"
#include "libop/image/image.h"

/* Append the address range of each entry. A damaged entry ends the list. Errors: OP_ENOMEM. */
OP_MUST_CHECK struct op_error *op_unwind_entries_read(const struct op_image *image,
						      op_range_vec *addresses);

#endif
