#include "utils/oprofile/options.h"

#include <strings.h>

#include "libop/image/demangle.h"
#include "utils/format/page.h"
#include "utils/progress.h"

enum {
	OPTION_THRESHOLD = OP_FIRST_OPTION_AFTER_SOURCE,
	OPTION_VERBOSE,
	OPTION_EXCLUDE_DEPENDENT,
	OPTION_INCLUDE_SYMBOLS,
	OPTION_EXCLUDE_SYMBOLS,
	OPTION_MERGE,
	OPTION_DEMANGLE,
};

const struct poptOption op_tool_options[] = {
	OP_INCLUDE_SOURCE_OPTIONS,
	{ "threshold", 't', POPT_ARG_STRING, NULL, OPTION_THRESHOLD,
	  "hide what has a smaller share", "PERCENT" },
	{ "verbose", 'V', POPT_ARG_STRING, NULL, OPTION_VERBOSE,
	  "print the quality line to stderr, for: stats or all", "TOPICS" },
	POPT_TABLEEND,
};

const struct poptOption op_tool_symbol_options[] = {
	{ "exclude-dependent", 'x', POPT_ARG_NONE, NULL, OPTION_EXCLUDE_DEPENDENT,
	  "only samples in programs, not in their libraries or the kernel" },
	{ "include-symbols", 'i', POPT_ARG_STRING, NULL, OPTION_INCLUDE_SYMBOLS,
	  "only these functions", "LIST" },
	{ "exclude-symbols", 'e', POPT_ARG_STRING, NULL, OPTION_EXCLUDE_SYMBOLS,
	  "all but these functions", "LIST" },
	{ "merge", 'm', POPT_ARG_STRING, NULL, OPTION_MERGE,
	  "add up over: cpu, tid, tgid, unitmask, lib or all", "KEYS" },
	{ "demangle", 'D', POPT_ARG_STRING, NULL, OPTION_DEMANGLE,
	  "none, normal (default) or smart", "MODE" },
	POPT_TABLEEND,
};

void op_tool_free(struct op_tool *tool)
{
	op_source_free(&tool->source);
	op_selector_free(&tool->query.selector);
	op_vec_free(&tool->merge_words);
	op_vec_free(&tool->included_symbols);
	op_vec_free(&tool->excluded_symbols);
	op_pool_free(&tool->text);
}

static struct op_error *keep(struct op_tool *tool, op_path_vec *list, const char *word)
{
	OP_TRY_ALLOC(word = op_pool_string(&tool->text, word));
	return op_vec_push(list, word);
}

static struct op_error *include_symbol(void *context, char *name)
{
	struct op_tool *tool = context;

	return keep(tool, &tool->included_symbols, name);
}

static struct op_error *exclude_symbol(void *context, char *name)
{
	struct op_tool *tool = context;

	return keep(tool, &tool->excluded_symbols, name);
}

static struct op_error *take_merge(void *context, char *word)
{
	struct op_tool *tool = context;
	struct op_merging *merged = &tool->merged;
	bool all = !strcasecmp(word, "all"), known = false;
	const struct {
		const char *name;
		bool *flag;
	} axes[] = {
		{ "cpu", &merged->cpus },
		{ "tid", &merged->threads },
		{ "tgid", &merged->threads },
		{ "tgid", &merged->processes },
		{ "lib", &merged->programs },
		{ "library", &merged->programs },
		{ "unitmask", &merged->unit_masks },
	};

	for (size_t i = 0; i < OP_COUNT_OF(axes); i++)
		if (all || !strcasecmp(word, axes[i].name))
			known = *axes[i].flag = true;
	if (!known)
		return op_error_remedy(op_error_new(OP_EUSAGE, "cannot merge by '%s'", word),
				       "choose from cpu, tid, tgid, unitmask, lib and all");
	return keep(tool, &tool->merge_words, word);
}

static struct op_error *take_verbose(void *context, char *topic)
{
	struct op_tool *tool = context;

	if (strcasecmp(topic, "all") != 0 && strcasecmp(topic, "stats") != 0)
		return op_error_remedy(
			op_error_new(OP_EUSAGE, "--verbose %s has no meaning in opsis", topic),
			"'--verbose stats' prints the quality of the profile");
	tool->verbose = true;
	return NULL;
}

struct op_error *op_tool_take_option(struct op_tool *tool, int option, const char *value)
{
	switch (option) {
	case OPTION_THRESHOLD:
		return op_option_threshold(value, &tool->threshold);
	case OPTION_VERBOSE:
		return op_parse_list(value, take_verbose, tool);
	case OPTION_EXCLUDE_DEPENDENT:
		tool->query.programs_only = true;
		return NULL;
	case OPTION_INCLUDE_SYMBOLS:
		return op_parse_list(value, include_symbol, tool);
	case OPTION_EXCLUDE_SYMBOLS:
		return op_parse_list(value, exclude_symbol, tool);
	case OPTION_MERGE:
		return op_parse_list(value, take_merge, tool);
	case OPTION_DEMANGLE:
		return op_demangling_parse(value, &tool->demangling);
	default:
		return op_source_take_option(&tool->source, option, value);
	}
}

struct op_error *op_tool_take_word(struct op_tool *tool, const char *word)
{
	return op_source_take_word(&tool->source, &tool->query.selector, word);
}

/* Scripts look for OProfile's words. */
static struct op_error *no_samples(const char *cause, const char *remedy)
{
	struct op_error *error =
		op_error_new(OP_ENOTFOUND, "error: no sample files found: %s", cause);

	return remedy ? op_error_remedy(error, "%s", remedy) : error;
}

struct op_error *op_tool_open(struct op_tool *tool, enum op_session_detail detail,
			      struct op_session **session)
{
	tool->source.for_oprofile_tool = true;

	struct op_error *error = op_source_open(&tool->source, detail, session);
	if (error && error->code == OP_ENOTFOUND)
		op_error_free(OP_EXCHANGE(error, no_samples(error->message, error->remedy)));
	return error;
}

static bool lists(const op_path_vec *names, const char *mangled)
{
	if (!names->count)
		return false;

	OP_AUTO_FREE char *full = op_demangle(mangled, OP_NAME_FULL);
	OP_AUTO_FREE char *plain = op_demangle(mangled, OP_NAME_PLAIN);
	op_vec_each(name, names) {
		if (!strcmp(*name, mangled) || (full && !strcmp(*name, full)) ||
		    (plain && !strcmp(*name, plain)))
			return true;
	}
	return false;
}

/* Whether -i and -e keep a function. They may name it mangled, or with or without parameters. */
static bool takes_symbol(const void *context, const char *mangled)
{
	const struct op_tool *tool = context;

	return !lists(&tool->excluded_symbols, mangled) &&
	       (!tool->included_symbols.count || lists(&tool->included_symbols, mangled));
}

static const char *name_symbol(const void *context, const char *mangled, struct op_pool *pool)
{
	const struct op_tool *tool = context;

	return op_oprofile_symbol(mangled, tool->demangling, pool);
}

void op_tool_ask_for_grid(struct op_tool *tool)
{
	struct op_query *query = &tool->query;

	query->view = OP_VIEW_GRID;
	query->row_threshold = tool->threshold;
	query->grid.merged = tool->merged;
	query->grid.context = tool;
	query->grid.takes = takes_symbol;
	query->grid.name = name_symbol;
}

struct op_error *op_tool_assess(const struct op_tool *tool, const struct op_profile *profile)
{
	OP_AUTO_CLEAR(op_assessment_free) struct op_assessment assessment = { 0 };
	OP_AUTO_CLEAR(op_page_free) struct op_page page = { profile, &assessment };

	if (!profile->samples && profile->unselected_samples)
		return no_samples("the profile specification matches none", "leave some of it out");
	OP_TRY(op_assess(profile, &assessment));
	op_progress_yield(stderr);
	if (tool->verbose)
		OP_TRY(op_page_write_quality(&page, stderr));
	else
		op_vec_each(note, &assessment.notes)
			op_say("note: %s", *note);
	return profile->samples ? NULL : no_samples("the session is empty", NULL);
}
