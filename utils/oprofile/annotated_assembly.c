/* opannotate --assembly: image by image, the hottest function first, laid out as objdump does. */
#include <inttypes.h>
#include <sys/param.h>

#include "utils/annotate/code_text.h"
#include "utils/oprofile/annotated.h"
#include "utils/text.h"

enum {
	PRECEDING_LINES = 5
};

/* How far a source file has been quoted in one body. */
struct quoting {
	uint32_t last, highest;
};
OP_MAP(quoting_map, uint64_t, struct quoting);

struct body_view {
	struct op_annotated *annotated;
	FILE *out;
	const struct op_annotation *annotation;
	const struct op_body *body;
	const struct op_image *image; /* or NULL */
	int address_width;
	uint32_t line; /* of the last instruction */
	struct quoting_map quoted;
	struct op_pool pool;
};

static void body_view_free(struct body_view *view)
{
	quoting_map_free(&view->quoted);
	op_pool_free(&view->pool);
}

/* `text` is escaped, or NULL from an allocation that failed. */
static struct op_error *write_plain(const struct body_view *view, const char *text)
{
	OP_TRY_ALLOC(text);
	op_annotated_write_margin(view->annotated, view->out, NULL);
	fprintf(view->out, "%s\n", text);
	return NULL;
}

static const char *escape(struct body_view *view, const char *raw)
{
	return raw ? op_text_escape(&view->pool, raw, "") : NULL;
}

/* A line comes with those just before it, unless they have been quoted. */
static struct op_error *quote_source(struct body_view *view, const struct op_code_line *line)
{
	uint32_t first = line->number > PRECEDING_LINES ? line->number - PRECEDING_LINES : 1;
	struct quoting *quoted;

	OP_TRY(op_annotated_read_file(view->annotated, line->file));
	OP_TRY(quoting_map_slot(&view->quoted, (uintptr_t)line->file, (struct quoting){ 0 },
				&quoted));
	if (OP_EXCHANGE(quoted->last, line->number) == line->number)
		return NULL;
	first = quoted->highest < line->number ? MAX(first, quoted->highest + 1) : line->number;
	quoted->highest = MAX(quoted->highest, line->number);
	for (; first <= line->number && op_source_file_line(line->file, first); first++)
		OP_TRY(write_plain(view,
				   op_source_line_text(&view->pool,
						       op_source_file_line(line->file, first), 0)));
	return NULL;
}

static struct op_error *write_source(struct body_view *view, uint32_t id)
{
	if (OP_EXCHANGE(view->line, id) == id)
		return NULL;

	const struct op_code_line *line = &view->annotation->lines.at[id];
	if (!line->file || !line->number)
		return NULL;
	if (view->annotated->shows_line_numbers)
		OP_TRY(write_plain(view,
				   escape(view, op_pool_printf(&view->pool, "%s:%" PRIu32,
							       line->file->path, line->number))));
	return view->annotated->source ? quote_source(view, line) : NULL;
}

static const char *label_name(struct body_view *view, const char *mangled)
{
	return op_oprofile_symbol(
		mangled, view->annotated->demangles_labels ? OP_DEMANGLE_NORMAL : OP_DEMANGLE_NONE,
		&view->pool);
}

static struct op_error *write_instruction(struct body_view *view,
					  const struct op_instruction *instruction)
{
	const char *symbol = instruction->label.symbol, *text;

	OP_TRY(write_source(view, instruction->line));
	if (symbol)
		OP_TRY_ALLOC(symbol = label_name(view, symbol));
	OP_TRY_ALLOC(text = op_instruction_text(&view->pool, instruction, symbol));
	op_annotated_write_margin(view->annotated, view->out, instruction->costs);
	fprintf(view->out, "%*" PRIx64 ":\t%s\n", view->address_width, instruction->address.value,
		text);
	return NULL;
}

/* Where the image was read, with no link or relative part. */
static const char *image_name(struct body_view *view)
{
	struct op_image_header header =
		view->annotated->session->images.at[view->body->image].header;
	OP_AUTO_FREE char *real =
		view->image ? realpath(op_image_info(view->image)->source.path, NULL) : NULL;

	if (real && !header.is_kept == (header.kind == OP_IMAGE_FILE))
		header.path = real;
	return escape(view, op_image_label(&header, false, &view->pool));
}

static struct op_error *write_opening(struct body_view *view)
{
	const struct op_image_info *info = view->image ? op_image_info(view->image) : NULL;
	const struct op_hot_function *function = view->annotation->function;
	struct op_image_addr start = { view->body->addresses.start };
	uint64_t last = op_vec_last(&view->body->instructions)->address.value;
	const char *name = image_name(view);
	const char *section = escape(
		view, (info ? op_image_section_name_at(view->image, start) : NULL) ?: ".text");
	const char *symbol = escape(view, label_name(view, function->function.symbol));
	int digits = info && info->word_size == 4 ? 8 : 16;

	OP_TRY_ALLOC(name && section && symbol);
	/* objdump drops leading zeros by fours, and keeps at least one. */
	view->address_width = MIN((snprintf(NULL, 0, "%" PRIx64, last) / 4 + 1) * 4, digits);
	OP_TRY(write_plain(view, ""));
	OP_TRY(write_plain(view, op_pool_printf(&view->pool, "%s:     file format %s", name,
						info ? op_disassembler_format(info) : "unknown")));
	OP_TRY(write_plain(view, ""));
	OP_TRY(write_plain(view, ""));
	OP_TRY(write_plain(view,
			   op_pool_printf(&view->pool, "Disassembly of section %s:", section)));
	OP_TRY(write_plain(view, ""));
	fprintf(view->out, "%0*" PRIx64 " <%s>:", digits, start.value, symbol);

	const struct op_hot_function part = { function->function, view->body->costs };
	OP_TRY(op_annotated_write_totals(view->annotated, view->out,
					 &(const struct op_hot_function *){ &part }, 1));
	fputc('\n', view->out);
	return NULL;
}

static struct op_error *write_body(struct op_annotated *annotated, FILE *out,
				   const struct op_annotation *annotation,
				   const struct op_body *body)
{
	OP_AUTO_CLEAR(body_view_free)
	struct body_view view = { annotated, out, annotation, body, .line = OP_NONE };
	struct op_image_code *code;

	OP_TRY(op_annotator_open_code(&annotated->annotator, body->image, &code));
	view.image = code->image;
	OP_TRY(write_opening(&view));
	op_vec_each(instruction, &body->instructions)
		OP_TRY(write_instruction(&view, instruction));
	return NULL;
}

static struct op_error *write_function(struct op_annotated *annotated, FILE *out,
				       const struct op_hot_function *function)
{
	OP_AUTO_CLEAR(op_annotation_free) struct op_annotation annotation = { 0 };
	bool has_lines = annotated->source || annotated->shows_line_numbers;

	OP_TRY(op_annotated_annotate(annotated, function,
				     OP_WITH_INSTRUCTIONS | (has_lines ? OP_WITH_LINES : 0),
				     &annotation));
	op_vec_each(body, &annotation.bodies)
		OP_TRY(write_body(annotated, out, &annotation, body));
	return NULL;
}

struct entry {
	const struct op_hot_function *function;
	const struct op_image_header *image;
};

static int compare_entries(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;
	int order = OP_COMPARE(a->image->kind, b->image->kind);

	if (!order)
		order = strcmp(a->image->path, b->image->path) ?: OP_COMPARE(a->image, b->image);
	return order ?: OP_COMPARE(a->function, b->function);
}

struct op_error *op_annotated_write_assembly(struct op_annotated *annotated, FILE *out)
{
	OP_AUTO_VEC OP_VEC(struct entry) entries = { 0 };

	op_vec_each(function, &annotated->hot.all) {
		struct entry entry = {
			function, &annotated->session->images.at[function->function.image].header
		};

		if (op_hot_function_has_code(&annotated->hot, function) &&
		    op_annotated_reaches_threshold(annotated, function->costs))
			OP_TRY(op_vec_push(&entries, entry));
	}
	op_vec_sort(&entries, compare_entries);
	op_vec_each(entry, &entries) {
		if (entry == entries.at || entry->image != entry[-1].image)
			OP_TRY(op_annotated_write_info(annotated, out));
		OP_TRY(write_function(annotated, out, entry->function));
	}
	if (!entries.count)
		op_say("note: no selected function passes the threshold");
	return NULL;
}
