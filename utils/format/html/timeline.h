/* Puts threads, the times of samples, and regions in the page's columns. */
#ifndef OP_FORMAT_HTML_TIMELINE_H
#define OP_FORMAT_HTML_TIMELINE_H

#include "libpp/walk.h"
#include "utils/format/html/columns.h"
#include "utils/format/page.h"

/* `*note` says which regions were left out for their number, or is NULL. It is the page's. */
OP_MUST_CHECK struct op_error *op_html_add_timeline(struct op_html_columns *columns,
						    struct op_page *page,
						    const struct op_walk *walk, const char **note);

#endif
