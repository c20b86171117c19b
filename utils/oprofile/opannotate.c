#include "utils/oprofile/annotated.h"
#include "utils/oprofile/layout.h"
#include "utils/output.h"

enum {
	OPTION_SOURCE = OP_FIRST_TOOL_OPTION,
	OPTION_ASSEMBLY,
	OPTION_OUTPUT_FOLDER,
	OPTION_SEARCH_FOLDERS,
	OPTION_BASE_FOLDERS,
	OPTION_INCLUDE_FILE,
	OPTION_EXCLUDE_FILE,
	OPTION_OBJDUMP,
};

static const struct poptOption options[] = {
	{ "source", 's', POPT_ARG_NONE, NULL, OPTION_SOURCE, "annotate source files" },
	{ "assembly", 'a', POPT_ARG_NONE, NULL, OPTION_ASSEMBLY,
	  "annotate instructions; with -s, among their source" },
	{ "output-dir", 'o', POPT_ARG_STRING, NULL, OPTION_OUTPUT_FOLDER,
	  "write a file under DIR for each source file", "DIR" },
	{ "search-dirs", 'd', POPT_ARG_STRING, NULL, OPTION_SEARCH_FOLDERS,
	  "look for source files in these folders", "DIRS" },
	{ "base-dirs", 'b', POPT_ARG_STRING, NULL, OPTION_BASE_FOLDERS,
	  "cut these from the start of their paths first", "LIST" },
	{ "include-file", 0, POPT_ARG_STRING, NULL, OPTION_INCLUDE_FILE,
	  "only the source files that match", "LIST" },
	{ "exclude-file", 0, POPT_ARG_STRING, NULL, OPTION_EXCLUDE_FILE,
	  "all but the source files that match", "LIST" },
	{ "objdump-params", 0, POPT_ARG_STRING, NULL, OPTION_OBJDUMP,
	  "objdump's -M OPTIONS, -C, -l and -S", "WORDS" },
	OP_INCLUDE_TOOL_SYMBOL_OPTIONS,
	OP_INCLUDE_TOOL_OPTIONS,
	POPT_TABLEEND,
};

OP_DEFINE_AUTO(poptContext, poptFreeContext);

static void annotated_free(struct op_annotated *annotated)
{
	op_annotator_free(&annotated->annotator);
	op_hot_functions_free(&annotated->hot);
	op_profile_free(&annotated->profile);
	op_index_map_free(&annotated->warned);
	op_session_close(annotated->session);
	op_vec_free(&annotated->search_folders);
	op_vec_free(&annotated->base_folders);
	op_vec_free(&annotated->included_files);
	op_vec_free(&annotated->excluded_files);
	op_tool_free(&annotated->tool);
}

struct list {
	struct op_pool *pool;
	op_path_vec *items;
};

static struct op_error *add_item(void *context, char *item)
{
	const struct list *list = context;
	const char *kept = op_pool_string(list->pool, item);

	OP_TRY_ALLOC(kept);
	return op_vec_push(list->items, kept);
}

static struct op_error *take_list(struct op_annotated *annotated, op_path_vec *items,
				  const char *value)
{
	return op_parse_list(value, add_item, &(struct list){ &annotated->tool.text, items });
}

static struct op_error *take_option(void *context, int option, const char *value)
{
	struct op_annotated *annotated = context;
	struct op_pool *text = &annotated->tool.text;

	if (option < OP_FIRST_TOOL_OPTION)
		return op_tool_take_option(&annotated->tool, option, value);
	switch (option) {
	case OPTION_OUTPUT_FOLDER:
		if (!*value)
			return op_error_new(OP_EUSAGE, "a path cannot be empty");
		OP_TRY_ALLOC(annotated->output_folder = op_pool_string(text, value));
		return NULL;
	case OPTION_SEARCH_FOLDERS:
		return take_list(annotated, &annotated->search_folders, value);
	case OPTION_BASE_FOLDERS:
		return take_list(annotated, &annotated->base_folders, value);
	case OPTION_INCLUDE_FILE:
		return take_list(annotated, &annotated->included_files, value);
	case OPTION_EXCLUDE_FILE:
		return take_list(annotated, &annotated->excluded_files, value);
	case OPTION_OBJDUMP:
		OP_TRY_ALLOC(annotated->objdump_words = op_pool_printf(
				     text, "%s%s ", annotated->objdump_words ?: "", value));
		return NULL;
	default:
		annotated->source |= option == OPTION_SOURCE;
		annotated->assembly |= option == OPTION_ASSEMBLY;
		return NULL;
	}
}

static struct op_error *take_objdump_option(void *context, int option, const char *value)
{
	struct op_annotated *annotated = context;
	const char **kept = &annotated->annotator.disassembler_options;

	annotated->demangles_labels |= option == 'C';
	annotated->shows_line_numbers |= option == 'l';
	annotated->source |= option == 'S';
	if (option == 'M')
		OP_TRY_ALLOC(*kept = op_pool_printf(&annotated->tool.text, "%s%s%s", *kept ?: "",
						    *kept ? "," : "", value));
	return NULL;
}

/* No objdump is run, so its options are carried out here. The last three are always so. */
static struct op_error *take_objdump_words(struct op_annotated *annotated)
{
	static const struct poptOption known[] = {
		{ "disassembler-options", 'M', POPT_ARG_STRING, NULL, 'M' },
		{ "demangle", 'C', POPT_ARG_NONE, NULL, 'C' },
		{ "line-numbers", 'l', POPT_ARG_NONE, NULL, 'l' },
		{ "source", 'S', POPT_ARG_NONE, NULL, 'S' },
		{ "disassemble", 'd', POPT_ARG_NONE },
		{ "wide", 'w', POPT_ARG_NONE },
		{ "no-show-raw-insn", 0, POPT_ARG_NONE },
		POPT_TABLEEND,
	};
	OP_AUTO_FREE const char **words = NULL;
	int count;

	if (poptParseArgvString(annotated->objdump_words, &count, &words))
		return op_error_new(OP_EUSAGE, "--objdump-params is empty, or has an open quote");
	OP_AUTO(poptFreeContext)
	poptContext parser = poptGetContext(NULL, count, words, known, POPT_CONTEXT_KEEP_FIRST);
	OP_TRY_ALLOC(parser);

	struct op_error *error = op_options_read(parser, take_objdump_option, annotated);
	if (!error && poptPeekArg(parser))
		error = op_error_new(OP_EUSAGE, "%s: not an option", poptPeekArg(parser));
	return error ? op_error_remedy(error, "opsis disassembles by itself, and --objdump-params "
					      "takes only -M OPTIONS, -C, -l and -S")
		     : NULL;
}

static struct op_error *check_options(const struct op_annotated *annotated)
{
	bool filters_files = annotated->included_files.count || annotated->excluded_files.count;

	if (!annotated->source && !annotated->assembly)
		return op_error_new(OP_EUSAGE, "choose --source, --assembly or both");
	if (annotated->objdump_words && !annotated->assembly)
		return op_error_new(OP_EUSAGE, "--objdump-params needs --assembly");
	if (annotated->base_folders.count && !annotated->search_folders.count)
		return op_error_new(OP_EUSAGE, "--base-dirs needs --search-dirs");
	if (annotated->assembly && (annotated->output_folder || filters_files))
		return op_error_new(OP_EUSAGE,
				    "--output-dir, --include-file and --exclude-file are "
				    "for --source without --assembly");
	return NULL;
}

static struct op_error *populate(struct op_annotated *annotated)
{
	struct op_tool *tool = &annotated->tool;

	op_tool_ask_for_grid(tool);
	OP_TRY(op_tool_open(tool, op_query_detail(&tool->query), &annotated->session));
	OP_TRY(op_profile_populate(&annotated->profile, annotated->session, &tool->query));
	OP_TRY(op_tool_assess(tool, &annotated->profile));
	OP_TRY(op_layout_check_columns(&annotated->profile.grid.columns));
	annotated->annotator.session = annotated->session;
	OP_TRY(op_hot_functions_populate(&annotated->hot, &annotated->profile));
	op_hot_functions_arrange(&annotated->hot);
	if (annotated->hot.all.count)
		return NULL;
	return op_error_remedy(op_error_new(OP_ENOTFOUND, "no selected function has samples"),
			       "'opreport --symbols' lists those that have");
}

static struct op_error *run(poptContext words, int *status)
{
	OP_AUTO_CLEAR(annotated_free) struct op_annotated annotated = { 0 };
	OP_AUTO_CLEAR(op_output_abandon) struct op_output output = { 0 };

	(void)status;
	OP_TRY(op_options_read(words, take_option, &annotated));
	OP_TRY(check_options(&annotated));
	if (annotated.objdump_words)
		OP_TRY(take_objdump_words(&annotated));
	for (const char *word; (word = poptGetArg(words));)
		OP_TRY(op_tool_take_word(&annotated.tool, word));
	OP_TRY(populate(&annotated));
	OP_TRY(op_output_open(&output, NULL));
	OP_TRY(annotated.assembly ? op_annotated_write_assembly(&annotated, output.stream)
				  : op_annotated_write_source(&annotated, output.stream));
	return op_output_finish(&output);
}

const struct op_command op_opannotate_command = {
	.name = "opannotate",
	.summary = "annotate source and assembly, as OProfile does",
	.operands = "[OPTION]... [SPEC]...",
	.examples = "  opannotate --source --output-dir annotated ./app\n"
		    "  opannotate --assembly --include-symbols parse,lex\n"
		    "  opannotate -s archive:saved -b /build/app -d ~/src/app\n",
	.options = options,
	.is_oprofile_tool = true,
	.failure_status = OP_EXIT_FAILURE,
	.run = run,
};
