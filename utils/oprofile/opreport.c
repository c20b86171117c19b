#include "utils/format/xml.h"
#include "utils/oprofile/layout.h"
#include "utils/oprofile/options.h"
#include "utils/output.h"

enum {
	OPTION_SYMBOLS = OP_FIRST_TOOL_OPTION,
	OPTION_DETAILS,
	OPTION_CALL_GRAPH,
	OPTION_DEBUG_INFO,
	OPTION_SHOW_ADDRESS,
	OPTION_ACCUMULATED,
	OPTION_GLOBAL_PERCENT,
	OPTION_SORT,
	OPTION_REVERSE_SORT,
	OPTION_LONG_FILENAMES,
	OPTION_NO_HEADER,
	OPTION_OUTPUT_FILE,
	OPTION_XML,
};

static const struct poptOption options[] = {
	{ "symbols", 'l', POPT_ARG_NONE, NULL, OPTION_SYMBOLS,
	  "a row for each function, not each image" },
	{ "details", 'd', POPT_ARG_NONE, NULL, OPTION_DETAILS, "a row for each address too" },
	{ "callgraph", 'c', POPT_ARG_NONE, NULL, OPTION_CALL_GRAPH,
	  "each function's callers and callees" },
	{ "debug-info", 'g', POPT_ARG_NONE, NULL, OPTION_DEBUG_INFO, "add source files and lines" },
	{ "show-address", 'w', POPT_ARG_NONE, NULL, OPTION_SHOW_ADDRESS, "add addresses" },
	{ "accumulated", 'a', POPT_ARG_NONE, NULL, OPTION_ACCUMULATED, "add running totals" },
	{ "global-percent", '%', POPT_ARG_NONE, NULL, OPTION_GLOBAL_PERCENT,
	  "give nested rows as shares of all samples" },
	{ "sort", 's', POPT_ARG_STRING, NULL, OPTION_SORT,
	  "order by: sample, image, app-name, symbol, debug or vma", "KEYS" },
	{ "reverse-sort", 'r', POPT_ARG_NONE, NULL, OPTION_REVERSE_SORT, "reverse the order" },
	{ "long-filenames", 'f', POPT_ARG_NONE, NULL, OPTION_LONG_FILENAMES, "show whole paths" },
	{ "no-header", 'n', POPT_ARG_NONE, NULL, OPTION_NO_HEADER, "leave out all headers" },
	{ "output-file", 'o', POPT_ARG_STRING, NULL, OPTION_OUTPUT_FILE, "write to FILE", "FILE" },
	{ "xml", 'X', POPT_ARG_NONE, NULL, OPTION_XML, "write XML" },
	OP_INCLUDE_TOOL_SYMBOL_OPTIONS,
	OP_INCLUDE_TOOL_OPTIONS,
	POPT_TABLEEND,
};

/* The report on one specification. A differential report is made of two. */
struct report {
	struct op_tool tool;
	struct op_layout layout;
	bool symbols, xml;
	char *output_path;
	op_path_vec words; /* of the specification, for this side */
	bool is_differential;

	struct op_session *session;
	struct op_profile profile;
};

enum side {
	COMMON,
	OLD,
	NEW
};

static void report_free(struct report *report)
{
	op_profile_free(&report->profile);
	if (report->session)
		op_session_close(report->session);
	op_tool_free(&report->tool);
	op_vec_free(&report->words);
	free(report->output_path);
}

static struct op_error *take_sort_key(void *order, char *word)
{
	static const char *const names[] = {
		[OP_KEY_SAMPLES] = "sample",   [OP_KEY_IMAGE] = "image",
		[OP_KEY_PROGRAM] = "app-name", [OP_KEY_NAME] = "symbol",
		[OP_KEY_SOURCE] = "debug",     [OP_KEY_ADDRESS] = "vma",
	};
	size_t key;

	if (op_parse_choice(word, names, OP_COUNT_OF(names), &key)) {
		op_grid_order_add(order, (enum op_grid_key)key);
		return NULL;
	}
	return op_error_remedy(op_error_new(OP_EUSAGE, "cannot sort by '%s'", word),
			       "choose from sample, image, app-name, symbol, debug and vma");
}

static struct op_error *take_option(void *context, int option, const char *value)
{
	struct report *report = context;
	struct op_layout *layout = &report->layout;
	struct op_query *query = &report->tool.query;

	if (option < OP_FIRST_TOOL_OPTION)
		return op_tool_take_option(&report->tool, option, value);
	if (option == OPTION_SORT)
		return op_parse_list(value, take_sort_key, &layout->order);
	if (option == OPTION_OUTPUT_FILE)
		return op_option_keep_path(&report->output_path, value);
	report->symbols |= option == OPTION_SYMBOLS;
	report->xml |= option == OPTION_XML;
	query->grid.details |= option == OPTION_DETAILS;
	query->grid.arcs |= option == OPTION_CALL_GRAPH;
	query->places.lines |= option == OPTION_DEBUG_INFO;
	layout->has_addresses |= option == OPTION_SHOW_ADDRESS || option == OPTION_DETAILS;
	layout->accumulates |= option == OPTION_ACCUMULATED;
	layout->has_global_shares |= option == OPTION_GLOBAL_PERCENT;
	layout->omits_headers |= option == OPTION_NO_HEADER;
	layout->order.reverse |= option == OPTION_REVERSE_SORT;
	layout->order.by_path |= option == OPTION_LONG_FILENAMES;
	return NULL;
}

static struct op_error *bad_braces(const char *cause)
{
	return op_error_remedy(op_error_new(OP_EUSAGE, "a differential specification %s", cause),
			       "write { OLD } { NEW }, with spaces around each brace");
}

/* Keep the words outside braces, and those of the `wanted` side. */
static struct op_error *take_words(struct report *report, poptContext words, enum side wanted)
{
	enum side side = COMMON;
	size_t sides = 0, old_words = 0;

	for (const char *word; (word = poptGetArg(words));) {
		bool is_empty = !strcmp(word, "{}");
		bool opens = is_empty || !strcmp(word, "{"),
		     closes = is_empty || !strcmp(word, "}");

		if (opens ? side != COMMON : closes && side == COMMON)
			return bad_braces("has a brace out of place");
		if (opens)
			side = sides++ ? NEW : OLD;
		if (closes)
			side = COMMON;
		if (opens || closes)
			continue;
		old_words += side == OLD;
		if (side != COMMON && side != wanted)
			continue;
		OP_TRY_ALLOC(word = op_pool_string(&report->tool.text, word));
		OP_TRY(op_vec_push(&report->words, word));
		OP_TRY(op_tool_take_word(&report->tool, word));
	}
	report->is_differential = sides > 0;
	if (sides && (sides != 2 || side != COMMON))
		return bad_braces("needs two pairs of braces");
	return sides && !old_words ? bad_braces("needs a word in its first braces") : NULL;
}

static bool sorts_by_address(const struct op_grid_order *order)
{
	for (size_t i = 0; i < order->key_count; i++)
		if (order->keys[i] == OP_KEY_ADDRESS)
			return true;
	return false;
}

static struct op_error *check_options(const struct report *report)
{
	const struct op_layout *layout = &report->layout;
	const struct op_tool *tool = &report->tool;
	const struct op_grid_request *grid = &tool->query.grid;
	bool nests = grid->details || grid->arcs, diff = report->is_differential;
	const struct {
		bool holds;
		const char *message;
	} conflicts[] = {
		{ grid->arcs && grid->details, "--callgraph cannot be used with --details" },
		{ diff && grid->arcs, "a differential report cannot have --callgraph" },
		{ diff && grid->details, "a differential report cannot have --details" },
		{ diff && report->xml, "a differential report cannot have --xml" },
		{ report->xml && layout->accumulates, "--xml cannot be used with --accumulated" },
		{ report->xml && layout->has_global_shares,
		  "--xml cannot be used with --global-percent" },
		{ grid->images && diff, "a differential report needs --symbols" },
		{ grid->images && layout->has_addresses, "--show-address needs --symbols" },
		{ grid->images && tool->query.places.lines, "--debug-info needs --symbols" },
		{ grid->images && layout->accumulates, "--accumulated needs --symbols" },
		{ grid->images && tool->included_symbols.count,
		  "--include-symbols needs --symbols" },
		{ grid->images && tool->excluded_symbols.count,
		  "--exclude-symbols needs --symbols" },
		{ grid->images && sorts_by_address(&layout->order), "--sort vma needs --symbols" },
		{ layout->has_global_shares && !grid->images && !nests,
		  "--global-percent with --symbols needs --details or --callgraph" },
	};

	for (size_t i = 0; i < OP_COUNT_OF(conflicts); i++)
		if (conflicts[i].holds)
			return op_error_new(OP_EUSAGE, "%s", conflicts[i].message);
	return NULL;
}

static struct op_error *read_words(struct report *report, poptContext words, enum side side)
{
	struct op_query *query = &report->tool.query;

	poptResetContext(words);
	OP_TRY(op_options_read(words, take_option, report));
	OP_TRY(take_words(report, words, side));
	query->grid.images =
		!report->symbols && !report->xml && !query->grid.details && !query->grid.arcs;
	/* An address has the line of the innermost inlined call. */
	query->places.inlines = query->places.lines && query->grid.details;
	op_tool_ask_for_grid(&report->tool);
	return check_options(report);
}

static struct op_error *populate(struct report *report)
{
	const struct op_query *query = &report->tool.query;
	const struct op_grid *grid = &report->profile.grid;

	OP_TRY(op_tool_open(&report->tool, op_query_detail(query), &report->session));
	OP_TRY(op_profile_populate(&report->profile, report->session, query));
	if (!report->xml)
		OP_TRY(op_layout_check_columns(&grid->columns));
	OP_TRY(op_tool_assess(&report->tool, &report->profile));
	if (!grid->counts.count)
		op_say("note: --include-symbols and --exclude-symbols leave no samples");
	if (query->grid.arcs && !grid->has_arcs)
		op_say("note: these samples have no callers; 'operf --callgraph' records them");
	return NULL;
}

static struct op_error *check_comparable(const struct op_columns *old, const struct op_columns *new)
{
	if (old->all.count != new->all.count || op_columns_axes(old) != op_columns_axes(new))
		return op_error_remedy(
			op_error_new(OP_EUSAGE,
				     "the two profiles have different columns, %zu and %zu",
				     old->all.count, new->all.count),
			"add --merge all, or choose one event:");
	for (size_t i = 0; i < old->all.count; i++) {
		const char *before = old->events.at[old->all.at[i].event].name;
		const char *after = new->events.at[new->all.at[i].event].name;

		if (strcmp(before, after) != 0)
			return op_error_remedy(
				op_error_new(OP_EUSAGE, "cannot compare %s with %s", before, after),
				"record both profiles with one event");
	}
	return NULL;
}

/* NULL for an empty list. */
static const char *join(struct op_page *page, const op_path_vec *words)
{
	const char *joined = NULL;

	op_vec_each(word, words)
		joined = op_page_printf(page, "%s%s%s", joined ?: "", joined ? "," : "", *word);
	return joined;
}

static struct op_error *write_xml(const struct report *report, struct op_page *page)
{
	const struct op_tool *tool = &report->tool;
	const struct op_xml_option attributes[] = {
		{ "session", join(page, &report->words) },
		{ "debuginfo", tool->query.places.lines ? "true" : NULL },
		{ "details", tool->query.grid.details ? "true" : NULL },
		{ "imagepath", join(page, &tool->source.search.image_folders) },
		{ "merge", join(page, &tool->merge_words) },
		{ "excludedependent", tool->query.programs_only ? "true" : NULL },
		{ "excludesymbols", join(page, &tool->excluded_symbols) },
		{ "includesymbols", join(page, &tool->included_symbols) },
	};

	if (report->layout.order.key_count || report->layout.order.reverse)
		op_say("note: XML has an order of its own, so the one asked for is ignored");
	return op_xml_write(page, attributes, OP_COUNT_OF(attributes));
}

static struct op_error *write_text(const struct report *report, struct op_page *page)
{
	if (!report->layout.omits_headers)
		OP_TRY(op_layout_write_heading(page, ""));
	return report->tool.query.grid.images ? op_layout_write_summary(page, &report->layout)
					      : op_layout_write_symbols(page, &report->layout);
}

static struct op_error *run(poptContext words, int *status)
{
	OP_AUTO_CLEAR(report_free) struct report report = { 0 };
	OP_AUTO_CLEAR(report_free) struct report old = { 0 };
	OP_AUTO_CLEAR(op_output_abandon) struct op_output output = { 0 };
	OP_AUTO_CLEAR(op_page_free) struct op_page page = { &report.profile };

	(void)status;
	OP_TRY(read_words(&report, words, NEW));
	if (report.is_differential) {
		OP_TRY(read_words(&old, words, OLD));
		OP_TRY(populate(&old));
		report.layout.old = &old.profile.grid;
	}
	OP_TRY(populate(&report));
	if (report.is_differential)
		OP_TRY(check_comparable(&old.profile.grid.columns, &report.profile.grid.columns));
	OP_TRY(op_output_open(&output, report.output_path));
	page.out = output.stream;
	OP_TRY(report.xml ? write_xml(&report, &page) : write_text(&report, &page));
	return op_output_finish(&output);
}

const struct op_command op_opreport_command = {
	.name = "opreport",
	.summary = "report in OProfile's layouts",
	.operands = "[OPTION]... [SPEC]... [{ OLD... } { NEW... }]",
	.examples = "  opreport\n"
		    "  opreport --symbols --debug-info ./app\n"
		    "  opreport --callgraph --threshold 1 archive:saved\n"
		    "  opreport --symbols { session:previous } { }\n",
	.options = options,
	.is_oprofile_tool = true,
	.failure_status = OP_EXIT_FAILURE,
	.run = run,
};
