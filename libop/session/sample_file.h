/* What the sample file of one image holds. */
#ifndef OP_SESSION_SAMPLE_FILE_H
#define OP_SESSION_SAMPLE_FILE_H

#include "libop/session/model.h"

struct op_sample_file {
	struct op_image_header header;
	op_segment_vec segments;
	struct op_bytes contents; /* the image itself, where it has no lasting file */
	OP_VEC(struct op_symbol) symbols;
	OP_VEC(struct op_count) counts;
	OP_VEC(struct op_binding) bindings; /* oldest first; the reader has applied them */
	const char *why_unnamed; /* where its debug file was sought in vain, or NULL. Not stored */
};

void op_sample_file_free(struct op_sample_file *file);

/* The rest is private to libop/session. */

struct op_payload;
struct op_table;

/* An op_table_visitor that adds to the `struct op_sample_file` in `context`. */
OP_MUST_CHECK struct op_error *op_sample_file_add_table(void *context, uint32_t epoch,
							const struct op_table *table);

/* Sort the symbols, and keep the latest of those with one start. */
OP_MUST_CHECK struct op_error *op_sample_file_sort_symbols(struct op_sample_file *file);

/* Append the symbols, bindings and merged counts; with `with_header`, everything else too. */
OP_MUST_CHECK struct op_error *op_sample_file_write(struct op_sample_file *file, bool with_header,
						    struct op_payload *payload);

#endif
