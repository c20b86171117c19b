/* The tables that the threads of a Firefox profile share. Private to that format. */
#ifndef OP_FORMAT_FIREFOX_TABLES_H
#define OP_FORMAT_FIREFOX_TABLES_H

#include "utils/format/export_text.h"

/*
 * The members "libs" and "shared". Stack N of the walk is row N - 1, a frame's category is its kind
 * of code, and the id of a region's name is that of its string.
 */
OP_MUST_CHECK struct op_error *op_firefox_write_tables(struct op_page *page,
						       const struct op_walk *walk);

/* A further member of a table: the number `value` for each `row`. */
#define OP_FIREFOX_COLUMN(out, name, row, count, value)                                            \
	do {                                                                                       \
		op_put(out, ",\n\"" name "\":[");                                                  \
		for (size_t row = 0; (row) < (count); (row)++)                                     \
			op_put_number(out, op_comma(row), value);                                  \
		op_put(out, "]");                                                                  \
	} while (0)

#endif
