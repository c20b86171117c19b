#include "utils/reading.h"

#include <sys/stat.h>

#include "utils/output.h"
#include "utils/progress.h"

enum {
	OPTION_OUTPUT = OP_FIRST_OPTION_AFTER_SOURCE,
	OPTION_INLINE,
	OPTION_SLOWER_THAN,
	OPTION_FIRST_TAG
};

#define FILTER(name, tag, help, value)                                                             \
	{                                                                                          \
		name, 0, POPT_ARG_STRING, NULL, OPTION_FIRST_TAG + (tag), help, value              \
	}

const struct poptOption op_reading_options[] = {
	OP_INCLUDE_SOURCE_OPTIONS,
	FILTER("process", OP_TAG_PROCESS, "only these processes, by pid or name", "LIST"),
	FILTER("thread", OP_TAG_THREAD, "only these threads, by tid or name", "LIST"),
	FILTER("cpu", OP_TAG_CPU, "only these CPUs, such as 0,2-5", "LIST"),
	FILTER("image", OP_TAG_IMAGE, "only samples in these images, such as 'libc*'", "LIST"),
	FILTER("event", OP_TAG_EVENT, "only these events", "EVENTS"),
	FILTER("time", OP_TAG_TIME, "only this part of the run, such as 1.5-3 or 200ms-",
	       "FROM-TO"),
	FILTER("region", OP_TAG_REGION, "only samples inside these regions", "LIST"),
	{ "slower-than", 0, POPT_ARG_STRING, NULL, OPTION_SLOWER_THAN,
	  "only regions that took longer than this, such as 20ms", "TIME" },
	{ "inline", 0, POPT_ARG_NONE, NULL, OPTION_INLINE, "show inlined calls as functions" },
	{ "output", 'o', POPT_ARG_STRING, NULL, OPTION_OUTPUT, "write to FILE", "FILE" },
	POPT_TABLEEND,
};

void op_reading_free(struct op_reading *reading)
{
	op_selector_free(&reading->query.selector);
	op_source_free(&reading->source);
	free(reading->output_path);
}

struct op_error *op_reading_take_option(struct op_reading *reading, int option, const char *value)
{
	if (option < OP_FIRST_OPTION_AFTER_SOURCE)
		return op_source_take_option(&reading->source, option, value);
	switch (option) {
	case OPTION_OUTPUT:
		return op_option_keep_path(&reading->output_path, value);
	case OPTION_SLOWER_THAN:
		if (!op_parse_duration(value, &reading->query.selector.least_duration))
			return op_error_new(
				OP_EUSAGE,
				"--slower-than takes a time such as 20ms, 500us or 1.5, not '%s'",
				value);
		reading->query.selector.least_duration++;
		return NULL;
	case OPTION_INLINE:
		reading->query.places.inlines = true;
		return NULL;
	default:
		return op_selector_add(&reading->query.selector,
				       (enum op_tag)(option - OPTION_FIRST_TAG), value);
	}
}

static struct op_error *choose_first_event(struct op_query *query, const struct op_session *session)
{
	if (session->events.count < 2 || op_selector_has(&query->selector, OP_TAG_EVENT))
		return NULL;
	op_say("this format holds one event, so it has %s; choose another with --event",
	       session->events.at[0].name);
	return op_selector_add(&query->selector, OP_TAG_EVENT, session->events.at[0].name);
}

static struct op_error *check_one_event(const struct op_profile *profile)
{
	op_vec_each(section, &profile->sections) {
		if (section->group.key.event != profile->sections.at[0].group.key.event)
			return op_error_new(
				OP_EUSAGE, "this format holds one event, and --event matches more");
	}
	return NULL;
}

static struct op_error *check_fit(const struct op_format *format, const struct op_walk *walk)
{
	if (format->needs_times && !walk->has_times)
		return op_error_remedy(
			op_error_new(
				OP_EUNSUPPORTED,
				"the %s format needs the samples' times, and an import has none",
				format->name),
			"choose another format, such as pprof or svg");
	return format->has_one_event ? check_one_event(&walk->profile) : NULL;
}

struct op_error *op_reading_open_output(const struct op_reading *reading, struct op_output *output)
{
	OP_TRY(op_output_open(output, reading->output_path));
	if (reading->format->not_for_terminals && isatty(fileno(output->stream)))
		return op_error_remedy(op_error_new(OP_EUSAGE,
						    "the %s format is not for a terminal",
						    reading->format->name),
				       "add -o FILE, or pipe it to a program");
	return NULL;
}

static bool may_be_session(const char *word)
{
	const char *ending = strrchr(word, '.');
	struct stat status;

	return !stat(word, &status) &&
	       (S_ISDIR(status.st_mode) || (ending && !strcmp(ending, ".zip")));
}

static struct op_error *suggest_session_dir(struct op_error *error, const char *path)
{
	return op_error_remedy(
		error,
		"a bare word names an image; to read it as a session, write '--session-dir %s'",
		path);
}

/* `path` is NULL, or a word that was taken for an image, as a program may share its name. */
static struct op_error *write_profile(const struct op_reading *reading, const struct op_walk *walk,
				      const char *path, FILE *out)
{
	const struct op_format *format = reading->format;
	OP_AUTO_CLEAR(op_assessment_free) struct op_assessment assessment = { 0 };
	OP_AUTO_CLEAR(op_page_free)
	struct op_page page = { &walk->profile, &assessment, reading->presentation, out };

	OP_TRY(op_assess(&walk->profile, &assessment));
	if (path && !assessment.samples)
		return suggest_session_dir(
			op_error_new(OP_ENOTFOUND, "the filters match no sample"), path);
	if (format->for_machines) {
		op_progress_yield(stderr);
		OP_TRY(op_page_write_quality(&page, stderr));
	}
	OP_TRY(format->write_walk ? format->write_walk(&page, walk) : format->write(&page));
	return op_page_check(&page);
}

static void fit_query(struct op_query *query, const struct op_format *format)
{
	query->places.lines |= format->places.lines;
	query->places.inlines |= format->places.inlines;
	query->places.merge_names |= format->places.merge_names;
	if (format->write_walk)
		query->view = OP_VIEW_SAMPLES;
}

struct op_error *op_reading_run(struct op_reading *reading, poptContext words)
{
	OP_AUTO(op_session_close) struct op_session *session = NULL;
	OP_AUTO_CLEAR(op_output_abandon) struct op_output output = { 0 };
	/* Other formats need only its profile. */
	OP_AUTO_CLEAR(op_walk_free) struct op_walk walk = { 0 };
	const struct op_format *format = reading->format;
	struct op_query *query = &reading->query;
	const char *path = NULL;

	for (const char *word; (word = poptGetArg(words));) {
		OP_TRY(op_source_take_word(&reading->source, &query->selector, word));
		if (!reading->source.store && may_be_session(word))
			path = word;
	}
	fit_query(query, format);
	struct op_error *error = op_source_open(&reading->source, op_query_detail(query), &session);
	if (error)
		return path && error->code == OP_ENOTFOUND ? suggest_session_dir(error, path)
							   : error;
	if (format->has_one_event)
		OP_TRY(choose_first_event(query, session));
	OP_TRY(format->write_walk ? op_walk_populate(&walk, session, query, format->grain)
				  : op_profile_populate(&walk.profile, session, query));
	OP_TRY(check_fit(format, &walk));
	OP_TRY(op_reading_open_output(reading, &output));
	OP_TRY(write_profile(reading, &walk, path, output.stream));
	return op_output_finish(&output);
}
