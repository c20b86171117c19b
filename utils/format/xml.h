/* A grid in OProfile's XML schema 3.1. */
#ifndef OP_FORMAT_XML_H
#define OP_FORMAT_XML_H

#include "utils/format/page.h"

/* An attribute of the `options` element. */
struct op_xml_option {
	const char *name;
	const char *value; /* NULL leaves it out */
};

/* The threshold is the query's `row_threshold`. */
OP_MUST_CHECK struct op_error *op_xml_write(struct op_page *page,
					    const struct op_xml_option *options, size_t count);

/* For the `name` of a grid's request: demangled in full. */
const char *op_xml_default_name(const void *context, const char *mangled, struct op_pool *pool);

#endif
