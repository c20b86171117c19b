#include <strings.h>

#include "utils/format/xml.h"
#include "utils/reading.h"

#define DEFAULT_ROW_THRESHOLD 0.5
#define DEFAULT_TREE_THRESHOLD 1.0
enum {
	LEAST_ROWS = 20,
	LEAST_ROWS_IN_A_GROUP = 5
};

enum {
	OPTION_IMAGES = OP_FIRST_OWN_OPTION,
	OPTION_CALL_GRAPH,
	OPTION_REGIONS,
	OPTION_CALLERS,
	OPTION_CALLEES,
	OPTION_DEBUG_INFO,
	OPTION_BY,
	OPTION_THRESHOLD,
	OPTION_SORT,
	OPTION_REVERSE,
	OPTION_FULL_NAMES,
	OPTION_FORMAT,
};

static const struct poptOption options[] = {
	{ "images", 0, POPT_ARG_NONE, NULL, OPTION_IMAGES,
	  "a row for each image, not each function" },
	{ "callgraph", 'c', POPT_ARG_NONE, NULL, OPTION_CALL_GRAPH,
	  "self and total time, the callee tree and the caller tree" },
	{ "regions", 0, POPT_ARG_NONE, NULL, OPTION_REGIONS,
	  "a row for each region, with its count and durations" },
	{ "callees", 0, POPT_ARG_NONE, NULL, OPTION_CALLEES,
	  "only the callee tree: from the roots down" },
	{ "callers", 0, POPT_ARG_NONE, NULL, OPTION_CALLERS,
	  "only the caller tree: from the hot functions up" },
	{ "debug-info", 'g', POPT_ARG_NONE, NULL, OPTION_DEBUG_INFO,
	  "add each function's hottest source line" },
	{ "by", 0, POPT_ARG_STRING, NULL, OPTION_BY,
	  "split by: process, name, thread, cpu, image, event, line or time[=LENGTH]", "KEYS" },
	{ "threshold", 't', POPT_ARG_STRING, NULL, OPTION_THRESHOLD,
	  "hide what has a smaller share; 0 shows all", "PERCENT" },
	{ "sort", 's', POPT_ARG_STRING, NULL, OPTION_SORT,
	  "order rows by: self, total, symbol or image", "KEY" },
	{ "reverse", 'r', POPT_ARG_NONE, NULL, OPTION_REVERSE, "reverse the order of rows" },
	{ "full-names", 0, POPT_ARG_NONE, NULL, OPTION_FULL_NAMES,
	  "show whole names and paths in text" },
	{ "format", 0, POPT_ARG_STRING, NULL, OPTION_FORMAT, "text (default), csv, json or xml",
	  "FORMAT" },
	OP_INCLUDE_READING_OPTIONS,
	POPT_TABLEEND,
};

static const struct op_format *const formats[] = { &op_text_format, &op_csv_format, &op_json_format,
						   &op_xml_format, NULL };

struct settings {
	struct op_reading reading;
	bool images, call_graph, regions;
	bool has_threshold, has_sort;
};

static void settings_free(struct settings *settings)
{
	op_reading_free(&settings->reading);
}

static struct op_error *take_sort(struct op_query *query, const char *value)
{
	static const struct {
		const char *name;
		enum op_sort_key key;
	} keys[] = {
		{ "self", OP_SORT_SELF },   { "samples", OP_SORT_SELF },
		{ "total", OP_SORT_TOTAL }, { "symbol", OP_SORT_SYMBOL },
		{ "image", OP_SORT_IMAGE },
	};

	for (size_t i = 0; i < OP_COUNT_OF(keys); i++) {
		if (!strcasecmp(value, keys[i].name)) {
			query->sort = keys[i].key;
			return NULL;
		}
	}
	return op_error_remedy(op_error_new(OP_EUSAGE, "cannot sort by '%s'", value),
			       "choose from self, total, symbol and image");
}

static struct op_error *take_option(void *context, int option, const char *value)
{
	struct settings *settings = context;
	struct op_presentation *shown = &settings->reading.presentation;
	struct op_query *query = &settings->reading.query;

	if (option < OP_FIRST_OWN_OPTION)
		return op_reading_take_option(&settings->reading, option, value);
	switch (option) {
	case OPTION_BY:
		return op_grouping_parse(&query->by, value);
	case OPTION_THRESHOLD:
		settings->has_threshold = true;
		OP_TRY(op_option_threshold(value, &query->row_threshold));
		query->tree_threshold = query->row_threshold;
		return NULL;
	case OPTION_SORT:
		settings->has_sort = true;
		return take_sort(query, value);
	case OPTION_FORMAT:
		return op_format_find(formats, value, &settings->reading.format);
	default:
		settings->images |= option == OPTION_IMAGES;
		settings->call_graph |= option == OPTION_CALL_GRAPH;
		settings->regions |= option == OPTION_REGIONS;
		shown->callers |= option == OPTION_CALLERS;
		shown->callees |= option == OPTION_CALLEES;
		shown->full_names |= option == OPTION_FULL_NAMES;
		query->places.lines |= option == OPTION_DEBUG_INFO;
		query->reverse |= option == OPTION_REVERSE;
		return NULL;
	}
}

static struct op_error *choose_view(struct settings *settings)
{
	struct op_presentation *shown = &settings->reading.presentation;
	struct op_query *query = &settings->reading.query;
	bool one_table = settings->reading.format == &op_csv_format;
	bool has_trees = settings->call_graph || shown->callers || shown->callees;

	query->places.lines |= query->by.line;
	if (settings->images && (has_trees || query->places.lines || query->places.inlines))
		return op_error_new(
			OP_EUSAGE,
			"--images has no functions, so no call graph, lines or inlined calls");
	if (settings->regions &&
	    (has_trees || settings->images || query->places.lines ||
	     op_grouping_splits(&query->by) || settings->has_sort || query->reverse))
		return op_error_remedy(
			op_error_new(OP_EUSAGE,
				     "--regions takes filters, but no other view, split or order"),
			"'--region NAME' narrows any view to a region");
	if (has_trees && query->by.line)
		return op_error_new(OP_EUSAGE, "a call graph cannot be split by line");
	if (!has_trees && query->sort == OP_SORT_TOTAL)
		return op_error_new(OP_EUSAGE, "--sort total needs --callgraph");
	if (one_table && shown->callers && shown->callees)
		return op_error_new(OP_EUSAGE, "CSV holds one tree: choose --callers or --callees");

	shown->rows = !shown->callers && !shown->callees;
	if (shown->rows && has_trees && !one_table)
		shown->callers = shown->callees = true;
	if (settings->images)
		query->view = OP_VIEW_IMAGES;
	if (settings->regions)
		query->view = OP_VIEW_REGIONS;
	if (has_trees)
		query->view = OP_VIEW_CALL_GRAPH;
	if (has_trees && !settings->has_sort)
		query->sort = OP_SORT_TOTAL;
	return NULL;
}

/* XML has OProfile's schema, with room for less than the other formats. */
static struct op_error *choose_grid(struct settings *settings)
{
	const struct op_presentation *shown = &settings->reading.presentation;
	struct op_query *query = &settings->reading.query;
	const struct op_grouping *by = &query->by;

	if (settings->images || settings->regions || shown->callers || shown->callees ||
	    query->places.inlines || settings->has_sort || query->reverse || by->process_name ||
	    by->image || by->line || by->time_slice)
		return op_error_remedy(
			op_error_new(
				OP_EUSAGE,
				"XML takes filters, --callgraph, --debug-info, --threshold and "
				"--by process, thread or cpu, but no other view, split or order"),
			"--format json takes them all");
	query->view = OP_VIEW_GRID;
	query->grid.arcs = settings->call_graph;
	query->grid.name = op_xml_default_name;
	return NULL;
}

static void choose_thresholds(struct op_query *query, const struct op_format *format)
{
	query->tree_threshold = DEFAULT_TREE_THRESHOLD;
	if (format->for_machines)
		return;
	query->row_threshold =
		query->view == OP_VIEW_CALL_GRAPH ? DEFAULT_TREE_THRESHOLD : DEFAULT_ROW_THRESHOLD;
	query->least_rows = op_grouping_splits(&query->by) ? LEAST_ROWS_IN_A_GROUP : LEAST_ROWS;
}

static struct op_error *run(poptContext words, int *status)
{
	OP_AUTO_CLEAR(settings_free) struct settings settings = { .reading.format = formats[0] };

	(void)status;
	OP_TRY(op_options_read(words, take_option, &settings));
	OP_TRY(settings.reading.format == &op_xml_format ? choose_grid(&settings)
							 : choose_view(&settings));
	if (!settings.has_threshold)
		choose_thresholds(&settings.reading.query, settings.reading.format);
	settings.reading.presentation.full_names |= settings.reading.format->for_machines;
	return op_reading_run(&settings.reading, words);
}

const struct op_command op_report_command = {
	.name = "report",
	.summary = "show where the time went",
	.operands = "[OPTION]... [SPEC]...",
	.examples = "  opsis report\n"
		    "  opsis report --callgraph --process cc1plus\n"
		    "  opsis report --by thread --time 2-5\n"
		    "  opsis report --region parse --slower-than 20ms\n"
		    "  opsis report --debug-info --inline --format csv\n",
	.options = options,
	.failure_status = OP_EXIT_FAILURE,
	.run = run,
};
