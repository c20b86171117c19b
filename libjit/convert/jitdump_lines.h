/* The lines in a jitdump's debug record, which its writers spell in several ways. */
#ifndef OP_CONVERT_JITDUMP_LINES_H
#define OP_CONVERT_JITDUMP_LINES_H

#include "libop/base/cursor.h"
#include "libop/journal/listing.h"

/*
 * `in` holds the record from its count on, and `load` is the method that it is for. `listing`
 * starts empty. False if the record cannot be walked.
 */
bool op_jitdump_list_lines(struct op_cursor in, const struct op_code_event *load, bool is_v8,
			   struct op_listing *listing);

#endif
