/* Rows of the tables that every page has. Each gets the next id of its table. */
#ifndef OP_FORMAT_HTML_ROWS_H
#define OP_FORMAT_HTML_ROWS_H

#include "libpp/walk.h"
#include "utils/format/html/columns.h"
#include "utils/format/page.h"

/* A kind of box that is no code. */
enum {
	OP_HTML_PROCESS = OP_CODE_KINDS
};

/* Its text is escaped. */
struct op_html_function {
	const char *name, *full_name, *image;
	unsigned kind; /* an enum op_code_kind, or OP_HTML_PROCESS */
};

/* Function 0 and node 0, which stand for everything. */
void op_html_add_root(struct op_html_columns *columns);

uint32_t op_html_add_function(struct op_html_columns *columns,
			      const struct op_html_function *function);
uint32_t op_html_add_event(struct op_html_columns *columns, struct op_page *page,
			   const struct op_event *event);
uint32_t op_html_add_node(struct op_html_columns *columns, uint32_t parent, uint32_t function);
void op_html_add_sample(struct op_html_columns *columns, uint32_t node, uint32_t event,
			struct op_cost cost);

#endif
