/* Puts a walk's events, functions, stacks and samples in the page's columns. */
#ifndef OP_FORMAT_HTML_STACKS_H
#define OP_FORMAT_HTML_STACKS_H

#include "libpp/walk.h"
#include "utils/format/html/columns.h"
#include "utils/format/page.h"

/* The samples keep their order. Each stack starts with the name of its process. */
OP_MUST_CHECK struct op_error *op_html_add_stacks(struct op_html_columns *columns,
						  struct op_page *page, const struct op_walk *walk);

#endif
