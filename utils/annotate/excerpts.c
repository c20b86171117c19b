#include "utils/annotate/excerpts.h"

#include "libop/image/demangle.h"
#include "libpp/function_search.h"
#include "utils/annotate/code_text.h"
#include "utils/progress.h"
#include "utils/text.h"

enum {
	TAB_WIDTH = 4
};

struct op_error *op_excerpts_init(struct op_excerpts *excerpts, struct op_page *page)
{
	const struct op_excerpts_options *options = excerpts->options = page->shown.excerpts;
	struct op_hot_functions *hot = &excerpts->hot;

	excerpts->page = page;
	excerpts->annotator.session = page->profile->session;
	excerpts->annotator.disassembler_options = options->disassembler_options;
	OP_TRY(op_hot_functions_populate(hot, page->profile));
	op_vec_each(function, &hot->all) {
		if (!op_hot_function_has_code(hot, function))
			function->spots.count = 0;
	}
	if (options->symbol)
		OP_TRY(op_hot_functions_narrow(hot, &excerpts->annotator, options->symbol,
					       &excerpts->is_inlined));
	else
		op_hot_functions_arrange(hot);

	uint64_t least = op_percent_of(options->threshold, hot->totals->weight);
	op_vec_each(function, &hot->all) {
		if (excerpts->shown == options->most_functions ||
		    (excerpts->shown && function->costs->weight < least))
			break;
		excerpts->shown++;
	}
	return NULL;
}

void op_excerpts_free(struct op_excerpts *excerpts)
{
	op_hot_functions_free(&excerpts->hot);
	op_annotator_free(&excerpts->annotator);
	op_index_map_free(&excerpts->noted);
}

static struct op_error *note_once(struct op_excerpts *excerpts, FILE *notes, const char *text)
{
	uint32_t *times;

	OP_TRY_ALLOC(text = op_pool_string(&excerpts->page->pool, text));
	OP_TRY(op_index_map_slot(&excerpts->noted, (uintptr_t)text, 0, &times));
	if ((*times)++)
		return NULL;
	op_progress_yield(notes);
	op_text_print_wrapped(notes, text, op_text_columns(notes));
	return NULL;
}

static struct op_error *note_problem(struct op_excerpts *excerpts, FILE *notes,
				     const struct op_body *body, const char *missing,
				     const char *problem)
{
	struct op_page *page = excerpts->page;

	if (!problem)
		return NULL;
	return note_once(excerpts, notes,
			 op_page_printf(page, "note: no %s for %s: %s", missing,
					op_page_image(page, body->image), problem));
}

struct op_error *op_excerpts_annotate(struct op_excerpts *excerpts, size_t function, FILE *notes,
				      struct op_annotation *annotation)
{
	/* top has no stream, and keeps the terminal to itself. */
	if (excerpts->page->out)
		op_progress_step("reading lines and instructions");
	/* Cold lines tell how far the function reaches in its source. */
	OP_TRY(op_annotate(&excerpts->annotator, &excerpts->hot.all.at[function], 1,
			   excerpts->options->parts | OP_WITH_COLD_LINES, annotation));
	op_progress_write_to(excerpts->page->out);
	op_vec_each(body, &annotation->bodies) {
		OP_TRY(note_problem(excerpts, notes, body, "source lines", body->lines_problem));
		OP_TRY(note_problem(excerpts, notes, body, "instructions", body->code_problem));
	}
	return NULL;
}

struct op_error *op_excerpts_read_file(struct op_excerpts *excerpts, struct op_source_file *file,
				       FILE *notes)
{
	struct op_page *page = excerpts->page;

	if (!file || file->problem || file->text.path)
		return NULL;
	OP_TRY(op_annotator_read_file(&excerpts->annotator, file, NULL));
	if (file->problem)
		return note_once(excerpts, notes,
				 op_page_printf(page, "note: no source: %s", file->problem));
	if (!file->is_newer)
		return NULL;
	return note_once(excerpts, notes,
			 op_page_printf(page,
					"note: %s is newer than %s, so its lines may have moved",
					file->text.path, op_page_image(page, file->image)));
}

static const char *checked(struct op_excerpts *excerpts, const char *text)
{
	return text ?: op_page_text(excerpts->page, NULL);
}

static char *demangle(const struct op_excerpts *excerpts, const char *mangled)
{
	return op_demangle(mangled,
			   excerpts->page->shown.full_names ? OP_NAME_FULL : OP_NAME_SHORT);
}

const char *op_excerpts_symbol(struct op_excerpts *excerpts, const char *mangled)
{
	OP_AUTO_FREE char *name = demangle(excerpts, mangled);

	return op_page_text(excerpts->page, name);
}

const char *op_excerpts_instruction(struct op_excerpts *excerpts,
				    const struct op_instruction *instruction)
{
	/* The address says enough about a jump within the function. */
	bool has_label = instruction->label.symbol && !instruction->target_is_inside;
	OP_AUTO_FREE char *symbol =
		has_label ? demangle(excerpts, instruction->label.symbol) : NULL;
	const char *text = op_instruction_text(&excerpts->page->pool, instruction, symbol);

	return checked(excerpts, op_source_line_text(&excerpts->page->pool, checked(excerpts, text),
						     TAB_WIDTH));
}

const char *op_excerpts_source(struct op_excerpts *excerpts, const struct op_source_file *file,
			       uint32_t number)
{
	const char *raw = file ? op_source_file_line(file, number) : NULL;

	return checked(excerpts, op_source_line_text(&excerpts->page->pool, raw ?: "", TAB_WIDTH));
}
