/* A function by instruction, with the source line that each run of them comes from. */
#include <inttypes.h>
#include <sys/param.h>

#include "libop/base/file.h"
#include "utils/annotate/sheet.h"

enum {
	LEAST_ADDRESS_WIDTH = sizeof("address") - 1
};

struct assembly_view {
	const struct op_sheet *sheet;
	uint64_t least_hot, shown_weight;
	int address_width;
	uint32_t line; /* of the last row */
};

static void print_row(const struct assembly_view *view, enum op_ink ink, const struct op_cost *cost,
		      const char *address, bool is_target, const char *text)
{
	const struct op_sheet *sheet = view->sheet;

	op_sheet_row(sheet, ink,
		     op_page_printf(sheet->excerpts->page, "%s%s  %*s %c ",
				    op_sheet_share(sheet, cost), op_sheet_samples(sheet, cost),
				    view->address_width, address, is_target ? '>' : ' '),
		     text);
}

static const char *place_of(struct op_page *page, const struct op_code_line *line)
{
	const char *name = op_path_base(line->file->path);

	return line->number ? op_page_printf(page, "%s:%" PRIu32, name, line->number)
			    : op_page_printf(page, "%s:none", name);
}

static struct op_error *print_line(struct assembly_view *view,
				   const struct op_instruction *instruction)
{
	struct op_excerpts *excerpts = view->sheet->excerpts;
	const struct op_code_line *lines = view->sheet->annotation->lines.at;

	if (instruction->line == OP_EXCHANGE(view->line, instruction->line) ||
	    !lines[instruction->line].file)
		return NULL;
	const struct op_code_line *line = &lines[instruction->line];
	const struct op_code_line *own = &lines[instruction->own_line];
	OP_TRY(op_excerpts_read_file(excerpts, line->file, view->sheet->out));

	const char *text = op_excerpts_source(excerpts, line->file, line->number);
	bool has_call = line != own && own->file;
	text += strspn(text, " ");
	print_row(view, OP_INK_ASIDE, NULL, "", false,
		  op_page_printf(excerpts->page, "; %s%s%s%s%s", place_of(excerpts->page, line),
				 has_call ? " from " : "",
				 has_call ? place_of(excerpts->page, own) : "", *text ? "  " : "",
				 text));
	return NULL;
}

static struct op_error *print_instruction(struct assembly_view *view,
					  const struct op_instruction *instruction)
{
	char address[sizeof("ffffffffffffffff")];

	OP_TRY(print_line(view, instruction));
	snprintf(address, sizeof(address), "%" PRIx64, instruction->address.value);
	print_row(view, op_sheet_ink_for(view->sheet, instruction->costs->weight),
		  instruction->costs, address, instruction->is_target,
		  op_excerpts_instruction(view->sheet->excerpts, instruction));
	view->shown_weight += instruction->costs->weight;
	return NULL;
}

static void print_heading(struct assembly_view *view, const struct op_body *body)
{
	struct op_page *page = view->sheet->excerpts->page;
	const struct op_annotation *annotation = view->sheet->annotation;
	const char *title = body->code_problem ? "" : "instruction";
	int width = snprintf(NULL, 0, "%" PRIx64, op_vec_last(&body->instructions)->address.value);

	if (annotation->bodies.count > 1)
		title = op_page_printf(page, "%s%s(version %td of %zu, %" PRIu64 " samples)", title,
				       *title ? " " : "", body - annotation->bodies.at + 1,
				       annotation->bodies.count, body->costs->samples);
	view->address_width = MAX(width, LEAST_ADDRESS_WIDTH);
	view->line = OP_NONE;
	fputc('\n', view->sheet->out);
	op_sheet_row(
		view->sheet, OP_INK_HEADING,
		op_page_printf(page, "    self  samples  %*s   ", view->address_width, "address"),
		title);
}

static struct op_error *print_body(struct assembly_view *view, const struct op_body *body)
{
	const struct op_excerpts_options *options = view->sheet->excerpts->options;
	size_t count = body->instructions.count, next = 0;
	size_t context = options->whole ? count : options->context;

	if (body->code_problem)
		context = 0;
	for (size_t hot = 0; hot < count; hot++) {
		if (body->instructions.at[hot].costs->weight < view->least_hot)
			continue;
		size_t first = hot - MIN(hot, context);

		if (!next)
			print_heading(view, body);
		if (first > next + 1 || body->code_problem) {
			if (!body->code_problem)
				print_row(view, OP_INK_PLAIN, NULL, "...", false, "");
			next = first;
		}
		for (; next < count && next <= hot + context; next++)
			OP_TRY(print_instruction(view, &body->instructions.at[next]));
	}
	if (next && next < count && !body->code_problem)
		print_row(view, OP_INK_PLAIN, NULL, "...", false, "");
	return NULL;
}

struct op_error *op_sheet_print_assembly(const struct op_sheet *sheet)
{
	struct assembly_view view = { sheet };
	uint64_t heaviest = 0;

	op_vec_each(body, &sheet->annotation->bodies)
		op_vec_each(instruction, &body->instructions)
			heaviest = MAX(heaviest, instruction->costs->weight);
	if (!heaviest)
		return NULL;
	view.least_hot = op_sheet_least_hot(sheet, heaviest);
	op_vec_each(body, &sheet->annotation->bodies)
		OP_TRY(print_body(&view, body));
	op_sheet_note_hidden(sheet, sheet->annotation->function->costs->weight - view.shown_weight,
			     "instructions");
	return NULL;
}
