/* What the parts of the XML writer share. */
#ifndef OP_FORMAT_XML_DOCUMENT_H
#define OP_FORMAT_XML_DOCUMENT_H

#include "libpp/grid_rows.h"
#include "utils/format/xml_writer.h"

/* An entry's counts in a run of columns: those of one thread, or all. */
struct op_xml_use {
	const struct op_grid_entry *entry;
	uint32_t first_column, end_column;
	uint32_t id; /* of its function, once it has been written */
};

struct op_xml_function {
	uint32_t id_plus_one; /* 0 until it is referred to */
	uint64_t details;     /* how many have been numbered */
	bool is_listed;
};

struct op_xml_document {
	struct op_page *page;
	const struct op_grid *grid;
	op_grid_row_vec rows;
	int address_digits;
	op_id_vec classes; /* by column; empty if the counts need none */
	OP_VEC(struct op_xml_use) uses;
	OP_VEC(struct op_xml_function) functions;
	uint32_t id_count;
};

/* A `count` element. A detail's has a class even if that is empty. */
void op_xml_write_count(const struct op_xml_document *document, struct op_grid_count count,
			bool of_detail);

/* The `binary` or `process` elements. They give the functions their ids. */
OP_MUST_CHECK struct op_error *op_xml_write_programs(struct op_xml_document *document);

/* The tables of symbols, details and bytes. */
OP_MUST_CHECK struct op_error *op_xml_write_tables(struct op_xml_document *document);

static inline struct op_xml_function *op_xml_function_of(const struct op_xml_document *document,
							 const struct op_grid_entry *entry)
{
	return &document->functions.at[entry->place.function];
}

static inline struct op_grid_counts op_xml_counts_of(const struct op_xml_use *use,
						     struct op_grid_counts counts)
{
	return op_grid_counts_within(counts, use->first_column, use->end_column);
}

#endif
