/* A CSV file, a row at a time. */
#ifndef OP_IMPORT_CSV_ROWS_H
#define OP_IMPORT_CSV_ROWS_H

#include "libop/base/pool.h"

enum {
	OP_CSV_COLUMNS = 256
};

struct op_csv_row {
	uint64_t line; /* where it ends, from 1 */
	size_t count;
	const char *cells[OP_CSV_COLUMNS]; /* trimmed; they last until the visitor returns */
};

typedef struct op_error *op_csv_visitor(void *context, const struct op_csv_row *row);

struct op_csv_reader;

/* Rows with no text are passed over. `name` is for errors. */
OP_MUST_CHECK struct op_error *op_csv_open(const char *name, char separator, op_csv_visitor *visit,
					   void *context, struct op_csv_reader **reader);
void op_csv_close(struct op_csv_reader *reader);

/* Give it the next bytes, or none at the end. */
OP_MUST_CHECK struct op_error *op_csv_feed(struct op_csv_reader *reader, struct op_bytes bytes);

#endif
