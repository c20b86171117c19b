/* A function's code, in the very rows that `opsis annotate` prints. */
#include "utils/annotate/sheet.h"
#include "utils/top/view.h"

struct printout {
	FILE *stream;
	char *text;
	size_t size;
	struct op_index_map inks; /* by where a row starts */
};

static void printout_free(struct printout *printout)
{
	if (printout->stream)
		fclose(printout->stream);
	free(printout->text);
	op_index_map_free(&printout->inks);
}

static void note_ink(void *context, enum op_ink ink)
{
	struct printout *printout = context;
	uint32_t *noted;

	op_error_free(
		op_index_map_slot(&printout->inks, (uint64_t)ftell(printout->stream), ink, &noted));
}

static struct op_error *print_code(struct op_top_view *view, struct printout *printout)
{
	static const struct op_excerpts_options options = {
		.parts = OP_WITH_LINES | OP_WITH_INSTRUCTIONS,
		.whole = true,
	};
	const struct op_session *session = view->profile.session;
	OP_AUTO_CLEAR(op_excerpts_free)
	struct op_excerpts excerpts = { &view->page, &options, { session } };
	struct op_sheet sheet = { &excerpts, .out = printout->stream, .width = view->request.width,
				  .note_ink = note_ink, .context = printout };

	OP_TRY(op_hot_functions_init(&excerpts.hot, session, 1));
	OP_TRY(op_monitor_add_spots(view->monitor, view->request.span, view->request.function,
				    &excerpts.hot));
	op_hot_functions_arrange(&excerpts.hot);
	*excerpts.hot.totals = view->sums.all;
	for (size_t function = 0; function < excerpts.hot.all.count; function++) {
		if (op_hot_function_has_code(&excerpts.hot, &excerpts.hot.all.at[function]))
			OP_TRY(op_sheet_print_function(sheet, function));
	}
	OP_TRY_ALLOC(!fflush(printout->stream));
	return NULL;
}

static enum op_look look_of(const uint32_t *ink)
{
	static const enum op_look looks[] = { [OP_INK_HEADING] = OP_LOOK_HEADING,
					      [OP_INK_ASIDE] = OP_LOOK_ASIDE,
					      [OP_INK_WARM] = OP_LOOK_WARM,
					      [OP_INK_HOT] = OP_LOOK_HOT };

	return ink ? looks[*ink] : OP_LOOK_PLAIN;
}

struct op_error *op_top_view_add_code(struct op_top_view *view)
{
	OP_AUTO_CLEAR(printout_free) struct printout printout = { 0 };

	OP_TRY_ALLOC(printout.stream = open_memstream(&printout.text, &printout.size));
	OP_TRY(print_code(view, &printout));

	char *rest = printout.text + strspn(printout.text, "\n");
	view->heading =
		*rest ? op_page_text(&view->page, strsep(&rest, "\n"))
		      : "No sample of this time fell in known code of this function itself.";
	while (rest && *rest) {
		enum op_look look = look_of(
			op_index_map_find(&printout.inks, (uint64_t)(rest - printout.text)));

		OP_TRY(op_vec_push(&view->lines,
				   (struct op_view_line){
					   op_page_text(&view->page, strsep(&rest, "\n")), look }));
	}
	return NULL;
}
