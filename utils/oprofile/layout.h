/* opreport's text layouts of a page's grid. */
#ifndef OP_OPROFILE_LAYOUT_H
#define OP_OPROFILE_LAYOUT_H

#include "libpp/grid_rows.h"
#include "utils/format/page.h"

struct op_layout {
	struct op_grid_order order; /* `by_path` also shows the paths */
	bool has_addresses, accumulates, has_global_shares;
	bool omits_headers;
	const struct op_grid *old; /* to compare with, or NULL */
};

/* Errors: OP_EUSAGE if the columns differ in more than one way, which text has no room for. */
OP_MUST_CHECK struct op_error *op_layout_check_columns(const struct op_columns *columns);

/* The processor, the events, and what each column holds. Each line starts with `prefix`. */
OP_MUST_CHECK struct op_error *op_layout_write_heading(struct op_page *page, const char *prefix);

/* Such as "tid:1234". */
const char *op_layout_column_name(struct op_page *page, const struct op_column *column,
				  unsigned axes);

/* Programs, each with the images that it used. */
OP_MUST_CHECK struct op_error *op_layout_write_summary(struct op_page *page,
						       const struct op_layout *layout);

/* Functions, with the details, arcs and lines that the query asked for. */
OP_MUST_CHECK struct op_error *op_layout_write_symbols(struct op_page *page,
						       const struct op_layout *layout);

#endif
