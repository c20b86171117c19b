/* A function by source line: its own lines first, then those of the hot calls inlined in it. */
#include <inttypes.h>
#include <sys/param.h>

#include "utils/annotate/sheet.h"

enum {
	WHOLE_CONTEXT = 30, /* a longer run of lines with no code is left out */
	INLINED_CONTEXT = 1,
	SIGNATURE_LINES = 3, /* before the first line with code */
};

/* The lines of one function, inlined or not, in one file; by number. */
struct passage {
	struct op_code_line *at;
	size_t count;
	uint64_t weight; /* of their own */
};

struct source_view {
	const struct op_sheet *sheet;
	bool has_totals;
	uint64_t least_hot, shown_weight;
};

static int compare_texts(const char *a, const char *b)
{
	return a == b ? 0 : strcmp(a ?: "", b ?: "");
}

static int compare_homes(const struct op_code_line *a, const struct op_code_line *b)
{
	return compare_texts(a->inlined, b->inlined)
		       ?: compare_texts(a->file ? a->file->path : NULL,
					b->file ? b->file->path : NULL);
}

static int compare_lines(const void *left, const void *right)
{
	const struct op_code_line *a = left, *b = right;

	return compare_homes(a, b) ?: OP_COMPARE(a->number, b->number);
}

static int compare_passages(const void *left, const void *right)
{
	const struct passage *a = left, *b = right;
	int order = OP_COMPARE(!!a->at->inlined, !!b->at->inlined);

	if (!order)
		order = OP_COMPARE(b->weight, a->weight);
	return order ?: compare_homes(a->at, b->at);
}

static bool is_wanted(const struct source_view *view, const struct op_code_line *line)
{
	if (line->inlined)
		return line->self->weight >= view->least_hot;
	return line->total->weight >= view->least_hot ||
	       (view->sheet->excerpts->options->whole && line->number && line->file->lines.count);
}

static void print_heading(const struct source_view *view, const struct op_code_line *line)
{
	struct op_excerpts *excerpts = view->sheet->excerpts;
	const char *path = line->file ? line->file->path : "(no file)";

	fputc('\n', view->sheet->out);
	op_sheet_row(view->sheet, OP_INK_HEADING,
		     view->has_totals ? "   total    self  samples   line  "
				      : "    self  samples   line  ",
		     line->inlined
			     ? op_page_printf(excerpts->page, "%s (inlined), %s",
					      op_excerpts_symbol(excerpts, line->inlined), path)
			     : op_page_text(excerpts->page, path));
}

static void print_row(struct source_view *view, const struct op_code_line *line, const char *number)
{
	const struct op_sheet *sheet = view->sheet;
	const char *margin = op_page_printf(
		sheet->excerpts->page, "%s%s%s %6s  ",
		view->has_totals ? op_sheet_share(sheet, line->total) : "",
		op_sheet_share(sheet, line->self), op_sheet_samples(sheet, line->self), number);

	op_sheet_row(sheet, op_sheet_ink_for(sheet, line->total ? line->total->weight : 0), margin,
		     op_excerpts_source(sheet->excerpts, line->file, line->number));
	view->shown_weight += line->self ? line->self->weight : 0;
}

/* Print the lines `first` to `last`. `*next` is the first line with code that is not yet passed. */
static void print_run(struct source_view *view, const struct passage *passage,
		      const struct op_code_line **next, uint64_t first, uint64_t last)
{
	const struct op_code_line *end = passage->at + passage->count;

	for (uint64_t number = first; number <= last; number++) {
		struct op_code_line plain = { .file = passage->at->file, (uint32_t)number };
		char text[sizeof("18446744073709551615")];

		while (*next < end && (*next)->number < number)
			++*next;
		snprintf(text, sizeof(text), "%" PRIu64, number);
		print_row(view, *next < end && (*next)->number == number ? *next : &plain, text);
	}
}

/* The numbers of the first and last line to show for `line`. */
static struct op_range surroundings(const struct source_view *view, const struct passage *passage,
				    const struct op_code_line *line)
{
	const struct op_excerpts_options *options = view->sheet->excerpts->options;
	uint64_t context = options->whole ? WHOLE_CONTEXT : options->context;
	uint64_t top = passage->at[!passage->at->number].number;
	uint64_t bottom = (uint64_t)op_vec_last(passage)->number + 1;

	if (line->number > line->file->lines.count)
		context = 0;
	else if (line->inlined)
		context = MIN(context, INLINED_CONTEXT);
	top -= MIN(top - 1, SIGNATURE_LINES);
	bottom = MIN(bottom, MAX(line->file->lines.count, line->number));
	return (struct op_range){ line->number - MIN(context, line->number - top),
				  MIN(line->number + context, bottom) };
}

static struct op_error *print_passage(struct source_view *view, const struct passage *passage)
{
	const struct op_code_line *next = passage->at;
	uint64_t printed = 0;
	bool is_hot = false;

	op_vec_each(line, passage)
		is_hot |= (line->inlined ? line->self : line->total)->weight >= view->least_hot;
	if (!is_hot)
		return NULL;
	OP_TRY(op_excerpts_read_file(view->sheet->excerpts, passage->at->file, view->sheet->out));
	print_heading(view, passage->at);
	op_vec_each(line, passage) {
		if (!is_wanted(view, line))
			continue;
		if (!line->number) {
			print_row(view, line, "none");
			continue;
		}
		struct op_range run = surroundings(view, passage, line);
		if (printed && run.start > printed + 2 && line->file->lines.count)
			print_row(view, &(struct op_code_line){ 0 }, "...");
		else if (printed && line->file->lines.count)
			run.start = printed + 1;
		print_run(view, passage, &next, run.start, run.end);
		printed = MAX(printed, run.end);
	}
	return NULL;
}

struct op_error *op_sheet_print_source(const struct op_sheet *sheet)
{
	const struct op_code_line *hottest = op_annotation_hottest_line(sheet->annotation);
	OP_AUTO_VEC OP_VEC(struct op_code_line) lines = { 0 };
	OP_AUTO_VEC OP_VEC(struct passage) passages = { 0 };
	struct source_view view = { sheet };

	if (!hottest)
		return NULL;
	view.least_hot = op_sheet_least_hot(sheet, hottest->self->weight);
	op_vec_each(line, &sheet->annotation->lines)
		OP_TRY(op_vec_push(&lines, *line));
	op_vec_sort(&lines, compare_lines);
	op_vec_each(line, &lines) {
		if (line == lines.at || compare_homes(line - 1, line))
			OP_TRY(op_vec_push(&passages, (struct passage){ line }));
		op_vec_last(&passages)->count++;
		op_vec_last(&passages)->weight += line->self->weight;
		view.has_totals |= line->inlined && line->self->samples;
	}
	op_vec_sort(&passages, compare_passages);
	op_vec_each(passage, &passages)
		OP_TRY(print_passage(&view, passage));
	op_sheet_note_hidden(sheet, sheet->annotation->function->costs->weight - view.shown_weight,
			     "lines");
	return NULL;
}
