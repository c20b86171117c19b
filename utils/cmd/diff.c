#include <math.h>

#include "libop/session/store.h"
#include "utils/format/diff_page.h"
#include "utils/output.h"
#include "utils/progress.h"
#include "utils/reading.h"

#define DEFAULT_THRESHOLD 0.5

enum {
	OPTION_TOTAL = OP_FIRST_OWN_OPTION,
	OPTION_FAIL_ABOVE,
	OPTION_THRESHOLD,
	OPTION_FULL_NAMES,
	OPTION_FORMAT,
};

static const struct poptOption options[] = {
	{ "total", 0, POPT_ARG_NONE, NULL, OPTION_TOTAL,
	  "compare each function with all that it calls" },
	{ "fail-above", 0, POPT_ARG_STRING, NULL, OPTION_FAIL_ABOVE,
	  "exit with 1 if the whole grew by more than this, beyond noise", "PERCENT" },
	{ "threshold", 't', POPT_ARG_STRING, NULL, OPTION_THRESHOLD,
	  "hide noise that is a smaller share of the whole; 0 shows all", "PERCENT" },
	{ "full-names", 0, POPT_ARG_NONE, NULL, OPTION_FULL_NAMES,
	  "show whole names and paths in text" },
	{ "format", 0, POPT_ARG_STRING, NULL, OPTION_FORMAT, "text (default), csv, json or html",
	  "FORMAT" },
	OP_INCLUDE_READING_OPTIONS,
	POPT_TABLEEND,
};

static const struct op_format *const formats[] = {
	&op_diff_text_format.base,
	&op_diff_csv_format.base,
	&op_diff_json_format.base,
	&op_diff_html_format.base,
	NULL,
};

struct settings {
	/* Both take every option. They differ in where their sessions are. */
	struct op_reading sides[OP_SIDES];
	const struct op_format *format;
	bool by_total, full_names;
	double threshold, fail_above;
};

static void settings_free(struct settings *settings)
{
	for (enum op_side side = 0; side < OP_SIDES; side++)
		op_reading_free(&settings->sides[side]);
}

static const struct op_diff_format *format_of(const struct settings *settings)
{
	return (const struct op_diff_format *)settings->format;
}

static struct op_error *take_percent(const char *option, const char *value, double *percent)
{
	if (!op_parse_percent(value, percent))
		return op_error_new(OP_EUSAGE, "%s takes a percentage such as 5 or 2.5%%, not '%s'",
				    option, value);
	return NULL;
}

static struct op_error *take_option(void *context, int option, const char *value)
{
	struct settings *settings = context;

	switch (option) {
	case OPTION_FAIL_ABOVE:
		return take_percent("--fail-above", value, &settings->fail_above);
	case OPTION_THRESHOLD:
		return take_percent("--threshold", value, &settings->threshold);
	case OPTION_FORMAT:
		return op_format_find(formats, value, &settings->format);
	case OPTION_TOTAL:
		settings->by_total = true;
		return NULL;
	case OPTION_FULL_NAMES:
		settings->full_names = true;
		return NULL;
	default:
		OP_TRY(op_reading_take_option(&settings->sides[OP_BEFORE], option, value));
		return op_reading_take_option(&settings->sides[OP_AFTER], option, value);
	}
}

static struct op_error *choose_previous(struct op_source *source)
{
	const char *store = source->store ?: OP_DEFAULT_STORE;

	OP_TRY_ALLOC(source->store =
			     op_pool_printf(&source->text, "%s/" OP_PREVIOUS_SESSION, store));
	if (!access(source->store, F_OK) || errno == EACCES)
		return NULL;
	return op_error_remedy(
		op_error_new(OP_ENOTFOUND, "there is no previous session in %s", store),
		"record twice, or name two sessions: opsis diff DIR_A DIR_B");
}

/* The first two that have no tag, or archive: or session:, name the sessions. */
static struct op_error *take_operands(struct settings *settings, poptContext words)
{
	struct op_selector *selector = &settings->sides[OP_AFTER].query.selector;
	enum op_side side = OP_BEFORE;

	for (const char *word; (word = poptGetArg(words));) {
		bool is_path = !op_source_word_has_tag(word) || !access(word, F_OK);

		if (!*word)
			return op_error_new(OP_EUSAGE, "a path cannot be empty");
		if (side == OP_SIDES || !(is_path || op_source_names_session(word)))
			OP_TRY(op_selector_add_word(selector, word));
		else if (is_path)
			settings->sides[side++].source.store = word;
		else
			OP_TRY(op_source_take_word(&settings->sides[side++].source, selector,
						   word));
	}
	return side == OP_BEFORE ? choose_previous(&settings->sides[OP_BEFORE].source) : NULL;
}

struct printing {
	struct op_diff_page page;
	struct op_assessment assessments[OP_SIDES];
	struct op_output output;
};

static void printing_free(struct printing *printing)
{
	for (enum op_side side = 0; side < OP_SIDES; side++) {
		op_page_free(&printing->page.sides[side]);
		op_assessment_free(&printing->assessments[side]);
	}
	op_output_abandon(&printing->output);
}

static struct op_error *write_diff(const struct settings *settings, const struct op_diff *diff)
{
	OP_AUTO_CLEAR(printing_free)
	struct printing printing = { .page = { diff, .threshold = settings->threshold } };
	struct op_diff_page *page = &printing.page;

	for (enum op_side side = 0; side < OP_SIDES; side++) {
		OP_TRY(op_assess(&diff->profiles[side], &printing.assessments[side]));
		page->sides[side] = (struct op_page){
			&diff->profiles[side],
			&printing.assessments[side],
			{ .full_names = settings->full_names || settings->format->for_machines },
		};
	}
	OP_TRY(op_reading_open_output(&settings->sides[OP_AFTER], &printing.output));
	page->out = printing.output.stream;
	if (settings->format->for_machines) {
		op_progress_yield(stderr);
		OP_TRY(op_diff_page_write_quality(page, stderr));
	}
	OP_TRY(format_of(settings)->write(page));
	for (enum op_side side = 0; side < OP_SIDES; side++)
		OP_TRY(op_page_check(&page->sides[side]));
	return op_output_finish(&printing.output);
}

/* A gate that has nothing to look at must not pass. */
static struct op_error *apply_gate(const struct op_diff *diff, double percent)
{
	const struct op_change *whole = &diff->experiment.whole;

	if (whole->verdict == OP_TOO_FEW_SAMPLES || !whole->of[OP_BEFORE].samples ||
	    !whole->of[OP_AFTER].samples)
		return op_error_remedy(
			op_error_new(OP_EREFUSED, "--fail-above has too few samples to judge"),
			"check the filters, or record for longer");
	if (!op_diff_grew_above(diff, percent))
		return NULL;
	return op_error_new(OP_EREFUSED, "%s grew by %.1f%%, and --fail-above allows %g%%",
			    diff->events[OP_AFTER]->name, op_diff_growth(diff, whole), percent);
}

static struct op_error *compare(struct settings *settings)
{
	OP_AUTO(op_session_close) struct op_session *before = NULL;
	OP_AUTO(op_session_close) struct op_session *after = NULL;
	OP_AUTO_CLEAR(op_diff_free) struct op_diff diff = { 0 };
	struct op_diff_request request = { .query = &settings->sides[OP_AFTER].query,
					   .with_stacks = format_of(settings)->needs_stacks,
					   .by_total = settings->by_total };

	OP_TRY(op_source_open(&settings->sides[OP_BEFORE].source, op_diff_detail(&request),
			      &before));
	OP_TRY(op_source_open(&settings->sides[OP_AFTER].source, op_diff_detail(&request), &after));
	request.sessions[OP_BEFORE] = before;
	request.sessions[OP_AFTER] = after;
	OP_TRY(op_diff_compare(&diff, &request));
	OP_TRY(write_diff(settings, &diff));
	return isnan(settings->fail_above) ? NULL : apply_gate(&diff, settings->fail_above);
}

static void choose_format(struct settings *settings)
{
	struct op_reading *after = &settings->sides[OP_AFTER];

	if (!settings->format && after->output_path)
		settings->format = op_format_for_file(formats, after->output_path);
	after->format = settings->format = settings->format ?: formats[0];
}

static struct op_error *run(poptContext words, int *status)
{
	OP_AUTO_CLEAR(settings_free)
	struct settings settings = { .threshold = DEFAULT_THRESHOLD, .fail_above = NAN };

	(void)status;
	OP_TRY(op_options_read(words, take_option, &settings));
	OP_TRY(take_operands(&settings, words));
	choose_format(&settings);
	return compare(&settings);
}

const struct op_command op_diff_command = {
	.name = "diff",
	.summary = "show what changed between two sessions",
	.operands = "[OPTION]... [DIR_A [DIR_B [SPEC]...]]",
	.examples = "  opsis diff                  the last recording against the one before\n"
		    "  opsis diff --total old new\n"
		    "  opsis diff --fail-above 5 --process app baseline\n",
	.options = options,
	.failure_status = OP_EXIT_FAILURE,
	.run = run,
};
