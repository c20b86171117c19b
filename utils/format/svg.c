/* A flame graph as a picture. It has no script, so that it shows wherever an image does. */
#include <ctype.h>
#include <inttypes.h>
#include <sys/param.h>

#include "libop/base/clock.h"
#include "libpp/walk_order.h"
#include "utils/format/export_text.h"
#include "utils/format/format.h"
#include "utils/text.h"

/* In pixels. */
enum {
	WIDTH = 1200,
	MARGIN = 16,
	GRAPH_WIDTH = WIDTH - 2 * MARGIN,
	HEADER = 68,
	FOOTER = 40,
	ROW = 18,
	BASELINE = 13,
	PADDING = 4,
};
#define NARROWEST_BOX 0.4
#define LETTER_WIDTH 6.7 /* of an 11-pixel monospace font */
#define ELLIPSIS "&#8230;"
#define WORD "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_$"

enum {
	/* Thin spikes can be thousands of rows high. They are cut a little above the last label. */
	ROWS_NEVER_CUT = 40,
	ROWS_ABOVE_LABELS = 4,
	MOST_ROWS = 256,
	FEWEST_LETTERS = 5,
	TITLE_LETTERS = 110,
	SUBTITLE_LETTERS = 165,
	SHADES = 4, /* of each colour, to tell neighbours apart */
	PROCESS = OP_CODE_KINDS,
};

static const char *const colours[][SHADES] = {
	[OP_CODE_NATIVE] = { "#f9c784", "#f7b774", "#fad597", "#f5aa78" },
	[OP_CODE_KERNEL] = { "#9ec5ec", "#8db9e6", "#b0d1f1", "#95b4e3" },
	[OP_CODE_JIT] = { "#a5d9a0", "#93cf93", "#b9e2ab", "#8fd2a8" },
	[OP_CODE_EMBEDDED] = { "#d2b5ec", "#c6a6e5", "#dcc4f1", "#d6aae2" },
	[OP_CODE_UNKNOWN] = { "#d5d2cc", "#d5d2cc", "#d5d2cc", "#d5d2cc" },
	[PROCESS] = { "#e4e7ec", "#e4e7ec", "#e4e7ec", "#e4e7ec" },
};

struct box {
	const char *name, *image;
	struct op_cost total;
	uint32_t row, kind;
	uint32_t parent; /* a later box, or OP_NONE */
	uint64_t left;	 /* in weight: from its parent's edge, and in the end from the graph's */
};

/* A box whose parent has not come yet. */
struct orphan {
	const char *name;
	uint32_t box;
};

struct drawing {
	struct op_page *page;
	const struct op_walk *walk;
	uint64_t weight;
	OP_VEC(struct box) boxes;
	OP_VEC(struct orphan) orphans;
	uint32_t rows, labelled_rows;
	unsigned kinds; /* a bit for each that is there */
	bool is_cut;
};

static void drawing_free(struct drawing *drawing)
{
	op_vec_free(&drawing->boxes);
	op_vec_free(&drawing->orphans);
}

static double pixels(const struct drawing *drawing, uint64_t weight)
{
	return GRAPH_WIDTH * (double)weight / (double)MAX(drawing->weight, 1);
}

static size_t letters_in(const struct drawing *drawing, const struct box *box)
{
	return (size_t)(MAX(pixels(drawing, box->total.weight) - 2 * PADDING, 0) / LETTER_WIDTH);
}

static int compare_orphans(const void *left, const void *right)
{
	const struct orphan *a = left, *b = right;

	return strcmp(a->name, b->name) ?: OP_COMPARE(a->box, b->box);
}

/* Lay the orphans of `row` side by side by name, so that two graphs of a program look alike. */
static void adopt(struct drawing *drawing, uint32_t row, uint32_t parent)
{
	struct orphan *orphans = drawing->orphans.at;
	size_t end = drawing->orphans.count, first = end;
	uint64_t left = 0;

	while (first && drawing->boxes.at[orphans[first - 1].box].row == row)
		first--;
	if (first < end)
		qsort(orphans + first, end - first, sizeof(*orphans), compare_orphans);
	for (size_t i = first; i < end; i++) {
		struct box *box = &drawing->boxes.at[orphans[i].box];

		box->parent = parent;
		box->left = left;
		left += box->total.weight;
	}
	drawing->orphans.count = first;
}

static struct op_error *add_box(void *context, const struct op_walk_path *path)
{
	const struct op_walk_call *call = op_vec_last(&path->calls);
	struct drawing *drawing = context;
	struct op_page *page = drawing->page;
	struct box box = { "", "", call->total, (uint32_t)path->calls.count - 1, PROCESS };
	uint32_t id = (uint32_t)drawing->boxes.count;

	if (box.row && pixels(drawing, box.total.weight) < NARROWEST_BOX)
		return NULL;
	drawing->rows = MAX(drawing->rows, box.row + 1);
	if (box.row >= MOST_ROWS)
		return NULL;
	if (letters_in(drawing, &box) >= FEWEST_LETTERS)
		drawing->labelled_rows = MAX(drawing->labelled_rows, box.row + 1);
	if (box.row) {
		const struct op_walk_frame *frame = &drawing->walk->frames.at[call->frame];

		box.name = op_page_symbol(page, frame->place.function);
		box.image = op_page_image(page, frame->code.image);
		box.kind = frame->kind;
	} else {
		box.name = op_page_text(
			page, page->profile->session->processes.at[path->group->key.process].name);
	}
	drawing->kinds |= 1U << box.kind;
	adopt(drawing, box.row + 1, id);
	OP_TRY(op_vec_push(&drawing->boxes, box));
	return op_vec_push(&drawing->orphans, (struct orphan){ box.name, id });
}

static struct op_error *put_fitted(FILE *out, const char *text, size_t letters)
{
	OP_AUTO_FREE char *fitted = NULL;
	size_t size;
	FILE *memory = open_memstream(&fitted, &size);

	OP_TRY_ALLOC(memory);
	op_text_print_fitted(memory, text, letters);
	OP_TRY_ALLOC(!fclose(memory));
	op_put_markup(out, fitted);
	return NULL;
}

/* What follows a first "std::" or "java.", but not the "f." of "f.cold"; else NULL. */
static const char *after_qualifier(const char *name)
{
	static const char nameless[] = "(anonymous namespace)";
	const char *end = name + (strncmp(name, nameless, strlen(nameless)) ? strspn(name, WORD)
									    : strlen(nameless));

	end += strncmp(end, "<>", 2) ? 0 : 2;
	if (!strncmp(end, "::", 2))
		return end + 2;
	const char *next = end + (*end == '.');
	const char *last = next + strspn(next, WORD);
	return *end == '.' && *last == '.' && !isdigit((unsigned char)last[1]) ? next : NULL;
}

/* As on the page, a name that is too long loses its namespaces first, and then its end. */
static void put_label(struct op_page *page, const char *name, size_t letters)
{
	size_t width = op_text_width(name);
	bool has_mark = false;

	for (const char *rest; width + has_mark > letters && (rest = after_qualifier(name));) {
		width -= (size_t)(rest - OP_EXCHANGE(name, rest));
		has_mark = true;
	}
	letters -= has_mark;
	bool is_cut = width > letters;

	op_put(page->out, has_mark ? ELLIPSIS : "");
	op_put_markup(page->out,
		      op_page_printf(page, "%.*s",
				     (int)op_text_fitting_size(name, letters - is_cut), name));
	op_put(page->out, is_cut ? ELLIPSIS : "");
}

static void draw_box(const struct drawing *drawing, const struct box *box)
{
	double x = MARGIN + pixels(drawing, box->left), width = pixels(drawing, box->total.weight);
	size_t letters = letters_in(drawing, box);
	unsigned y = HEADER + (drawing->rows - 1 - box->row) * ROW;
	FILE *out = drawing->page->out;

	op_put(out, "<g><title>");
	op_put_markup(out, box->name);
	op_put(out, *box->image ? " in " : "");
	op_put_markup(out, box->image);
	fprintf(out, " (%" PRIu64 " samples, %.2f%%)</title>", box->total.samples,
		op_percent(box->total.weight, drawing->weight));
	fprintf(out,
		"<rect x=\"%.2f\" y=\"%u\" width=\"%.2f\" height=\"%d\" rx=\"2\" fill=\"%s\"/>", x,
		y, width - MIN(width / 4, 1), ROW - 1,
		colours[box->kind][op_hash_bytes(box->name, strlen(box->name)) % SHADES]);
	if (letters && letters >= MIN(op_text_width(box->name), FEWEST_LETTERS)) {
		fprintf(out, "<text x=\"%.2f\" y=\"%u\">", x + PADDING, y + BASELINE - 1);
		put_label(drawing->page, box->name, letters);
		op_put(out, "</text>");
	}
	op_put(out, "</g>\n");
}

static struct op_error *draw_header(const struct drawing *drawing, unsigned height)
{
	struct op_page *page = drawing->page;

	fprintf(page->out,
		"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%u\" "
		"viewBox=\"0 0 %d %u\" font-family=\"system-ui,sans-serif\" font-size=\"12\" "
		"fill=\"#5b6470\">\n"
		"<rect width=\"100%%\" height=\"100%%\" rx=\"6\" fill=\"#fff\"/>\n"
		"<text x=\"%d\" y=\"30\" font-size=\"17\" font-weight=\"600\" fill=\"#1c2128\">",
		WIDTH, height, WIDTH, height, MARGIN);
	OP_TRY(put_fitted(page->out, op_page_subject(page, page->profile->session->runs.at),
			  TITLE_LETTERS));
	fprintf(page->out, "</text>\n<text x=\"%d\" y=\"50\">", MARGIN);
	OP_TRY(put_fitted(page->out, op_page_quality_line(page), SUBTITLE_LETTERS));
	op_put(page->out, "</text>\n");
	return NULL;
}

static void draw_footer(const struct drawing *drawing, unsigned y)
{
	enum {
		SWATCH = 11,
		KEY_SPACING = 92
	};
	const struct op_event *event = op_walk_event(drawing->walk);
	struct op_page *page = drawing->page;
	unsigned x = MARGIN;

	for (enum op_code_kind kind = 0; kind < OP_CODE_KINDS; kind++) {
		if (!(drawing->kinds & 1U << kind))
			continue;
		fprintf(page->out,
			"<rect x=\"%u\" y=\"%u\" width=\"%d\" height=\"%d\" rx=\"2\" fill=\"%s\"/>"
			"<text x=\"%u\" y=\"%u\">%s</text>\n",
			x, y + 1 - SWATCH, SWATCH, SWATCH, colours[kind][1],
			x + SWATCH + PADDING + 1, y, op_code_kind_name(kind));
		x += KEY_SPACING;
	}
	fprintf(page->out, "<text x=\"%d\" y=\"%u\" text-anchor=\"end\">", WIDTH - MARGIN, y);
	if (drawing->is_cut)
		fprintf(page->out, "Stacks are cut at %u rows. ", drawing->rows);
	if (op_event_is_time(event))
		fprintf(page->out, "The whole width is %.2f s of ", op_ns_seconds(drawing->weight));
	else
		fprintf(page->out, "The whole width is %" PRIu64 " ", drawing->weight);
	op_put_markup(page->out, op_page_text(page, event->name));
	op_put(page->out, ". Callees stand on their callers.</text>\n");
}

static void cut_spikes(struct drawing *drawing)
{
	uint32_t limit = MAX(drawing->labelled_rows + ROWS_ABOVE_LABELS, ROWS_NEVER_CUT);

	limit = MIN(limit, MOST_ROWS);
	drawing->is_cut = drawing->rows > limit;
	drawing->rows = MIN(drawing->rows, limit);
}

static struct op_error *write_svg(struct op_page *page, const struct op_walk *walk)
{
	OP_AUTO_CLEAR(drawing_free) struct drawing drawing = { page, walk };

	op_vec_each(section, &walk->profile.sections)
		drawing.weight += section->group.cost.weight;
	OP_TRY(op_walk_each_call(walk, (struct op_grouping){ .process_name = true },
				 &(struct op_walk_visitor){ &drawing, .leave = add_box }));
	adopt(&drawing, 0, OP_NONE);
	cut_spikes(&drawing);

	unsigned height = HEADER + drawing.rows * ROW + FOOTER;
	OP_TRY(draw_header(&drawing, height));
	op_put(page->out,
	       "<g font-family=\"ui-monospace,Menlo,Consolas,monospace\" font-size=\"11\" "
	       "fill=\"#24201a\">\n");
	for (size_t i = drawing.boxes.count; i--;) {
		struct box *box = &drawing.boxes.at[i];

		if (box->parent != OP_NONE)
			box->left += drawing.boxes.at[box->parent].left;
		if (box->row < drawing.rows)
			draw_box(&drawing, box);
	}
	op_put(page->out, "</g>\n");
	draw_footer(&drawing, height - MARGIN);
	op_put(page->out, "</svg>\n");
	return NULL;
}

const struct op_format op_svg_format = {
	.name = "svg",
	.for_machines = true,
	.write_walk = write_svg,
	.file_names = { "*.svg" },
	.has_one_event = true,
};
