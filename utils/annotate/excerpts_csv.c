/* A row for each source line and each instruction that has samples. */
#include <inttypes.h>

#include "utils/annotate/excerpts.h"
#include "utils/format/cells.h"

struct row {
	const char *kind, *image, *symbol, *inlined, *file, *address, *text;
	struct op_cost self, total;
	uint32_t line;
};

#define TEXT(name, value)                                                                          \
	{                                                                                          \
		name, OP_CELL_TEXT, .text = (value) ?: ""                                          \
	}

static struct op_cells cells_of(const struct op_excerpts *excerpts, const struct row *row)
{
	const struct op_cell at[] = {
		TEXT("kind", row->kind),
		{ "samples", OP_CELL_COUNT, .count = row->self.samples },
		{ "weight", OP_CELL_COUNT, .count = row->self.weight },
		{ "percent", OP_CELL_PERCENT,
		  .percent = op_percent(row->self.weight, excerpts->hot.totals->weight) },
		{ "total_samples", OP_CELL_COUNT, .count = row->total.samples },
		TEXT("image", row->image),
		TEXT("symbol", row->symbol),
		TEXT("inlined", row->inlined),
		TEXT("file", row->file),
		{ "line", OP_CELL_COUNT, .count = row->line },
		TEXT("address", row->address),
		TEXT("text", row->text),
	};
	struct op_cells cells = { .count = OP_COUNT_OF(at) };

	memcpy(cells.at, at, sizeof(at));
	return cells;
}

/* `line` may be NULL. */
static void write_row(struct op_excerpts *excerpts, struct row row, const struct op_code_line *line)
{
	if (line) {
		row.inlined = line->inlined ? op_excerpts_symbol(excerpts, line->inlined) : NULL;
		row.file = line->file ? op_page_text(excerpts->page, line->file->path) : NULL;
		row.line = line->number;
	}

	struct op_cells cells = cells_of(excerpts, &row);
	op_csv_write_row(excerpts->page->out, &cells);
}

static void write_instructions(struct op_excerpts *excerpts, const struct op_annotation *annotation,
			       const struct op_body *body, struct row row)
{
	row.kind = "instruction";
	op_vec_each(instruction, &body->instructions) {
		if (!instruction->costs->samples)
			continue;
		row.self = row.total = *instruction->costs;
		row.address =
			op_page_printf(excerpts->page, "0x%" PRIx64, instruction->address.value);
		row.text = op_excerpts_instruction(excerpts, instruction);
		write_row(excerpts, row,
			  instruction->line == OP_NONE ? NULL
						       : &annotation->lines.at[instruction->line]);
	}
}

static struct op_error *write_function(struct op_excerpts *excerpts, size_t id)
{
	OP_AUTO_CLEAR(op_annotation_free) struct op_annotation annotation = { 0 };
	const struct op_function *function = &excerpts->hot.all.at[id].function;
	struct row row = { "line", op_page_image(excerpts->page, function->image),
			   op_excerpts_symbol(excerpts, function->symbol) };

	OP_TRY(op_excerpts_annotate(excerpts, id, stderr, &annotation));
	op_vec_each(line, &annotation.lines) {
		if (!line->total->samples)
			continue;
		OP_TRY(op_excerpts_read_file(excerpts, line->file, stderr));
		row.self = *line->self;
		row.total = *line->total;
		row.text = op_excerpts_source(excerpts, line->file, line->number);
		row.text += strspn(row.text, " ");
		write_row(excerpts, row, line);
	}
	op_vec_each(body, &annotation.bodies)
		write_instructions(excerpts, &annotation, body, row);
	return NULL;
}

static struct op_error *write_csv(struct op_page *page)
{
	OP_AUTO_CLEAR(op_excerpts_free) struct op_excerpts excerpts = { 0 };

	OP_TRY(op_excerpts_init(&excerpts, page));
	struct op_cells names = cells_of(&excerpts, &(struct row){ 0 });
	op_csv_write_names(page->out, &names);
	for (size_t function = 0; function < excerpts.shown; function++)
		OP_TRY(write_function(&excerpts, function));
	return NULL;
}

const struct op_format op_excerpts_csv_format = { "csv", true, write_csv, .has_one_event = true };
