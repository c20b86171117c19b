#include <inttypes.h>

#include "utils/format/cells.h"
#include "utils/format/format.h"

static void write_text(FILE *out, const char *text)
{
	/* A spreadsheet would run it as a formula. */
	const char *guard = *text && strchr("=+-@", *text) ? "'" : "";

	if (!strpbrk(text, "\",;")) {
		fprintf(out, "%s%s", guard, text);
		return;
	}
	fprintf(out, "\"%s", guard);
	for (; *text; text++) {
		if (*text == '"')
			putc_unlocked('"', out);
		putc_unlocked(*text, out);
	}
	putc_unlocked('"', out);
}

void op_csv_write_row(FILE *out, const struct op_cells *cells)
{
	for (size_t i = 0; i < cells->count; i++) {
		const struct op_cell *cell = &cells->at[i];

		if (cell->kind == OP_CELL_TEXT)
			write_text(out, cell->text);
		else if (cell->kind == OP_CELL_COUNT)
			fprintf(out, "%" PRIu64, cell->count);
		else
			fprintf(out, "%.4f", cell->percent);
		putc_unlocked(i + 1 < cells->count ? ',' : '\n', out);
	}
}

void op_csv_write_names(FILE *out, const struct op_cells *cells)
{
	for (size_t i = 0; i < cells->count; i++)
		fprintf(out, "%s%c", cells->at[i].name, i + 1 < cells->count ? ',' : '\n');
}

static struct op_error *write_row(struct op_page *page, const struct op_cells *cells,
				  size_t row_number)
{
	(void)row_number;
	op_csv_write_row(page->out, cells);
	return NULL;
}

static struct op_error *write_csv(struct op_page *page)
{
	enum op_table_part part = OP_PART_ROWS;
	struct op_cells header;

	if (!page->shown.rows)
		part = page->shown.callers ? OP_PART_CALLERS : OP_PART_CALLEES;
	op_cells_name(page, part, &header);
	op_csv_write_names(page->out, &header);
	return op_cells_each(page, part, write_row);
}

const struct op_format op_csv_format = { "csv", true, write_csv };
