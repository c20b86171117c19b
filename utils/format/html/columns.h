/*
 * The page's data: tables, stored by column, since a column packs well. page/columns.mjs reads it.
 *
 * A column is its name, its encoding, its count of values, the greatest of them, and its bytes.
 * Numbers are LEB128, and the name and the bytes follow their sizes. Where the bytes end early, the
 * last number repeats, or 0 if there is none. The columns together are deflated, then put in base64
 * in a series of elements of the class "data".
 */
#ifndef OP_FORMAT_HTML_COLUMNS_H
#define OP_FORMAT_HTML_COLUMNS_H

#include <stdio.h>

#include "libop/base/buffer.h"

enum op_html_encoding {
	OP_HTML_TEXTS, /* each ends with a newline */
	OP_HTML_NUMBERS,
	OP_HTML_STEPS, /* less the greatest so far; 0, -1, 1, -2... become 0, 1, 2, 3... */
	/*
	 * Numbers below 2^31, little-endian, in the fewest of 1, 2 and 4 bytes that hold the
	 * greatest. They need no decoding, which suits long columns whose values are of one size.
	 */
	OP_HTML_ARRAY,
};

/* page/profile.mjs says what they mean. */
#define OP_HTML_EACH_COLUMN(COLUMN)                                                                \
	COLUMN(side, runs, NUMBERS)                                                                \
	COLUMN(event, name, TEXTS)                                                                 \
	COLUMN(event, unit, TEXTS)                                                                 \
	COLUMN(function, name, TEXTS)                                                              \
	COLUMN(function, full_name, TEXTS)                                                         \
	COLUMN(function, image, TEXTS)                                                             \
	COLUMN(function, kind, NUMBERS)                                                            \
	COLUMN(node, distance, NUMBERS)                                                            \
	COLUMN(node, function, ARRAY)                                                              \
	COLUMN(thread, name, TEXTS)                                                                \
	COLUMN(thread, detail, TEXTS)                                                              \
	COLUMN(sample, node, STEPS)                                                                \
	COLUMN(sample, event, NUMBERS)                                                             \
	COLUMN(sample, thread, ARRAY)                                                              \
	COLUMN(sample, side, NUMBERS)                                                              \
	COLUMN(sample, time, STEPS)                                                                \
	COLUMN(sample, count, NUMBERS)                                                             \
	COLUMN(sample, weight, NUMBERS)                                                            \
	COLUMN(region, name, NUMBERS)                                                              \
	COLUMN(region, thread, NUMBERS)                                                            \
	COLUMN(region, is_process_wide, NUMBERS)                                                   \
	COLUMN(region, start, STEPS)                                                               \
	COLUMN(region, duration, NUMBERS)                                                          \
	COLUMN(region_name, text, TEXTS)                                                           \
	COLUMN(change, function, NUMBERS)                                                          \
	COLUMN(change, before, NUMBERS)                                                            \
	COLUMN(change, after, NUMBERS)                                                             \
	COLUMN(change, verdict, TEXTS)

enum op_html_column {
#define OP_HTML_COLUMN_ID(table, column, encoding) OP_HTML_##table##_##column,
	OP_HTML_EACH_COLUMN(OP_HTML_COLUMN_ID) OP_HTML_COLUMNS
};

/* Zeroed, they are empty. A failure to grow is told by op_html_columns_write(). */
struct op_html_columns {
	struct {
		struct op_buffer bytes;
		uint64_t count, greatest;
		uint64_t last, repeats; /* the number written last, and how many more are owed */
	} at[OP_HTML_COLUMNS];
};

void op_html_put_number(struct op_html_columns *columns, enum op_html_column column,
			uint64_t number);
/* `text` is escaped (see text.h), so it has no newline. */
void op_html_put_text(struct op_html_columns *columns, enum op_html_column column,
		      const char *text);

/* This empties them. */
OP_MUST_CHECK struct op_error *op_html_columns_write(struct op_html_columns *columns, FILE *out);
void op_html_columns_free(struct op_html_columns *columns);

#endif
