#include "utils/annotate/sheet.h"

#include <inttypes.h>
#include <sys/param.h>

#include "libop/base/file.h"
#include "utils/text.h"

/* In percent of the function. */
#define WARM 1.0
#define HOT 10.0

enum {
	LEAST_TEXT_WIDTH = 12
};

static uint64_t weight_of(const struct op_sheet *sheet)
{
	return sheet->annotation->function->costs->weight;
}

void op_sheet_row(const struct op_sheet *sheet, enum op_ink ink, const char *margin,
		  const char *text)
{
	static const char *const inks[] = {
		[OP_INK_HEADING] = "\033[1m",
		[OP_INK_ASIDE] = "\033[36m",
		[OP_INK_WARM] = "\033[33m",
		[OP_INK_HOT] = "\033[1;31m",
	};
	bool is_inked = sheet->has_colour && inks[ink];
	size_t length = strlen(margin);
	size_t room = MAX(sheet->width, length + LEAST_TEXT_WIDTH) - length;

	if (sheet->note_ink)
		sheet->note_ink(sheet->context, ink);
	while (!*text && length && margin[length - 1] == ' ')
		length--;
	fprintf(sheet->out, "%s%.*s", is_inked ? inks[ink] : "", (int)length, margin);
	op_text_print_fitted(sheet->out, text, sheet->width ? room : 0);
	fputs(is_inked ? "\033[0m\n" : "\n", sheet->out);
}

enum op_ink op_sheet_ink_for(const struct op_sheet *sheet, uint64_t weight)
{
	double percent = op_percent(weight, weight_of(sheet));

	if (percent < WARM)
		return OP_INK_PLAIN;
	return percent < HOT ? OP_INK_WARM : OP_INK_HOT;
}

uint64_t op_sheet_least_hot(const struct op_sheet *sheet, uint64_t heaviest)
{
	uint64_t least = MIN(op_percent_of(WARM, weight_of(sheet)), heaviest);

	return sheet->excerpts->options->whole || !least ? 1 : least;
}

const char *op_sheet_share(const struct op_sheet *sheet, const struct op_cost *cost)
{
	if (!cost || !cost->samples)
		return "        ";
	return op_page_printf(sheet->excerpts->page, "%7.2f%%",
			      op_percent(cost->weight, weight_of(sheet)));
}

const char *op_sheet_samples(const struct op_sheet *sheet, const struct op_cost *cost)
{
	if (!cost || !cost->samples)
		return "         ";
	return op_page_printf(sheet->excerpts->page, " %8" PRIu64, cost->samples);
}

void op_sheet_note_hidden(const struct op_sheet *sheet, uint64_t weight, const char *things)
{
	if (weight)
		op_sheet_row(sheet, OP_INK_PLAIN,
			     op_sheet_share(sheet, &(struct op_cost){ 1, weight }),
			     op_page_printf(sheet->excerpts->page,
					    " in other %s; --whole shows them", things));
}

static void print_title(const struct op_sheet *sheet, const struct op_hot_function *function)
{
	struct op_excerpts *excerpts = sheet->excerpts;
	struct op_page *page = excerpts->page;
	const char *name = op_excerpts_symbol(excerpts, function->function.symbol);

	if (excerpts->is_inlined)
		name = op_page_printf(page, "%s, inlined in %s,", excerpts->options->symbol, name);
	fputc('\n', sheet->out);
	op_sheet_row(
		sheet, OP_INK_HEADING, "",
		op_page_printf(page, "%s in %s: %.2f%% of the profile, %" PRIu64 " samples", name,
			       op_page_image(page, function->function.image),
			       op_percent(function->costs->weight, excerpts->hot.totals->weight),
			       function->costs->samples));
}

static void print_hottest_line(const struct op_sheet *sheet)
{
	const struct op_code_line *line = op_annotation_hottest_line(sheet->annotation);

	if (!line)
		return;
	op_sheet_row(sheet, OP_INK_PLAIN, "hottest line: ",
		     op_page_printf(sheet->excerpts->page, "%s:%" PRIu32 ", %.2f%% of the function",
				    op_path_base(line->file->path), line->number,
				    op_percent(line->self->weight, weight_of(sheet))));
}

struct op_error *op_sheet_print_function(struct op_sheet sheet, size_t function)
{
	OP_AUTO_CLEAR(op_annotation_free) struct op_annotation annotation = { 0 };

	sheet.annotation = &annotation;
	print_title(&sheet, &sheet.excerpts->hot.all.at[function]);
	OP_TRY(op_excerpts_annotate(sheet.excerpts, function, sheet.out, &annotation));
	print_hottest_line(&sheet);
	OP_TRY(op_sheet_print_source(&sheet));
	return op_sheet_print_assembly(&sheet);
}

static void print_rest(const struct op_excerpts *excerpts, FILE *out)
{
	size_t count = excerpts->hot.all.count - excerpts->shown;
	uint64_t weight = 0;

	for (size_t i = excerpts->shown; i < excerpts->hot.all.count; i++)
		weight += excerpts->hot.all.at[i].costs->weight;
	if (count)
		fprintf(out, "\n%.2f%% is in %zu more function%s; name one, or lower --threshold\n",
			op_percent(weight, excerpts->hot.totals->weight), count,
			count == 1 ? "" : "s");
}

static bool wants_colour(enum op_colouring colouring, FILE *out)
{
	const char *refusal = getenv("NO_COLOR"), *terminal = getenv("TERM");

	if (colouring != OP_COLOUR_AUTO)
		return colouring == OP_COLOUR_ALWAYS;
	return isatty(fileno(out)) && !(refusal && *refusal) &&
	       !(terminal && !strcmp(terminal, "dumb"));
}

static struct op_error *write_text(struct op_page *page)
{
	OP_AUTO_CLEAR(op_excerpts_free) struct op_excerpts excerpts = { 0 };
	struct op_sheet sheet = {
		.excerpts = &excerpts,
		.out = page->out,
		.width = page->shown.full_names ? 0 : op_text_columns(page->out),
		.has_colour = wants_colour(page->shown.excerpts->colouring, page->out),
	};

	OP_TRY(op_excerpts_init(&excerpts, page));
	OP_TRY(op_page_write_quality(page, page->out));
	for (size_t function = 0; function < excerpts.shown; function++)
		OP_TRY(op_sheet_print_function(sheet, function));
	print_rest(&excerpts, page->out);
	return NULL;
}

const struct op_format op_excerpts_text_format = { "text", false, write_text,
						   .has_one_event = true };
