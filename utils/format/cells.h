/* A row as named values, the same for every format that machines read. */
#ifndef OP_FORMAT_CELLS_H
#define OP_FORMAT_CELLS_H

#include "utils/format/page.h"

enum op_cell_kind {
	OP_CELL_TEXT,
	OP_CELL_COUNT,
	OP_CELL_PERCENT
};

struct op_cell {
	const char *name;
	enum op_cell_kind kind;
	union {
		const char *text;
		uint64_t count;
		double percent;
	};
};

struct op_cells {
	struct op_cell at[24];
	size_t count;
};

void op_cells_add_text(struct op_cells *cells, const char *name, const char *text);
void op_cells_add_count(struct op_cells *cells, const char *name, uint64_t count);
void op_cells_add_percent(struct op_cells *cells, const char *name, double percent);

enum op_table_part {
	OP_PART_ROWS,
	OP_PART_CALLEES,
	OP_PART_CALLERS
};

typedef struct op_error *op_cells_writer(struct op_page *page, const struct op_cells *cells,
					 size_t row_number);

/* Call `write` with each row of that part, through all sections. */
OP_MUST_CHECK struct op_error *op_cells_each(struct op_page *page, enum op_table_part part,
					     op_cells_writer *write);

/* Cells with that part's names, and no values to speak of. */
void op_cells_name(struct op_page *page, enum op_table_part part, struct op_cells *cells);

void op_csv_write_names(FILE *out, const struct op_cells *cells);
void op_csv_write_row(FILE *out, const struct op_cells *cells);
/* An element of an array that the caller has opened. */
OP_MUST_CHECK struct op_error *op_json_write_row(FILE *out, const struct op_cells *cells,
						 size_t row_number);

#endif
