/* The HTML around the data. All text that these take is escaped (see text.h), and stays text. */
#ifndef OP_FORMAT_HTML_DOCUMENT_H
#define OP_FORMAT_HTML_DOCUMENT_H

#include "utils/format/html/columns.h"
#include "utils/format/page.h"

enum {
	/* Without the script, the rest are one row. More would slow the page's first drawing. */
	OP_HTML_MOST_ROWS = 500
};

/* Write these in order, with quality lines and notes after the first, and rows after the second. */
void op_html_begin_header(FILE *out, const char *title);
void op_html_begin_table(FILE *out, const char *heading);
OP_MUST_CHECK struct op_error *op_html_end(FILE *out, struct op_html_columns *columns);

/* The quality line after `label`, and the notes. */
void op_html_write_quality(FILE *out, struct op_page *page, const char *label);
void op_html_write_note(FILE *out, const char *text);

/* The last two cells. */
void op_html_end_row(FILE *out, const char *function, const char *image);

/* Such as <td class="image">libc.so.6</td>. */
void op_html_write_element(FILE *out, const char *tag, const char *class_name, const char *text);

#endif
