#include <strings.h>

#include "utils/annotate/excerpts.h"
#include "utils/reading.h"

#define DEFAULT_THRESHOLD 2.0
enum {
	DEFAULT_FUNCTIONS = 5,
	DEFAULT_CONTEXT = 3,
	MOST_CONTEXT = 1000000,
};

enum {
	OPTION_SOURCE = OP_FIRST_OWN_OPTION,
	OPTION_ASSEMBLY,
	OPTION_WHOLE,
	OPTION_CONTEXT,
	OPTION_THRESHOLD,
	OPTION_INTEL,
	OPTION_COLOR,
	OPTION_FULL_NAMES,
	OPTION_FORMAT,
};

static const struct poptOption options[] = {
	{ "source", 's', POPT_ARG_NONE, NULL, OPTION_SOURCE, "show source lines" },
	{ "assembly", 'a', POPT_ARG_NONE, NULL, OPTION_ASSEMBLY,
	  "show instructions; the default is both" },
	{ "whole", 'w', POPT_ARG_NONE, NULL, OPTION_WHOLE,
	  "show whole functions, as with a SYMBOL" },
	{ "context", 'C', POPT_ARG_STRING, NULL, OPTION_CONTEXT,
	  "show only the hot parts, with N rows around each", "N" },
	{ "threshold", 't', POPT_ARG_STRING, NULL, OPTION_THRESHOLD,
	  "show each function with this share; 0 shows all", "PERCENT" },
	{ "intel", 0, POPT_ARG_NONE, NULL, OPTION_INTEL, "use Intel's syntax for x86" },
	{ "color", 0, POPT_ARG_STRING, NULL, OPTION_COLOR, "auto (default), always or never",
	  "WHEN" },
	{ "full-names", 0, POPT_ARG_NONE, NULL, OPTION_FULL_NAMES, "shorten no name and no line" },
	{ "format", 0, POPT_ARG_STRING, NULL, OPTION_FORMAT, "text (default) or csv", "FORMAT" },
	OP_INCLUDE_READING_OPTIONS,
	POPT_TABLEEND,
};

static const struct op_format *const formats[] = { &op_excerpts_text_format,
						   &op_excerpts_csv_format, NULL };

struct settings {
	struct op_reading reading;
	struct op_excerpts_options excerpts;
	bool has_threshold, has_context;
};

static void settings_free(struct settings *settings)
{
	op_reading_free(&settings->reading);
}

static struct op_error *take_context(struct op_excerpts_options *excerpts, const char *value)
{
	uint64_t rows;

	if (!op_parse_number(value, &rows) || rows > MOST_CONTEXT)
		return op_error_new(OP_EUSAGE,
				    "--context takes a number of rows up to %d, not '%s'",
				    MOST_CONTEXT, value);
	excerpts->context = rows;
	return NULL;
}

static struct op_error *take_colouring(struct op_excerpts_options *excerpts, const char *value)
{
	static const char *const words[] = { [OP_COLOUR_AUTO] = "auto",
					     [OP_COLOUR_ALWAYS] = "always",
					     [OP_COLOUR_NEVER] = "never" };

	for (size_t i = 0; i < OP_COUNT_OF(words); i++) {
		if (!strcasecmp(value, words[i])) {
			excerpts->colouring = (enum op_colouring)i;
			return NULL;
		}
	}
	return op_error_new(OP_EUSAGE, "--color takes auto, always or never, not '%s'", value);
}

static struct op_error *take_option(void *context, int option, const char *value)
{
	struct settings *settings = context;
	struct op_excerpts_options *excerpts = &settings->excerpts;

	if (option < OP_FIRST_OWN_OPTION)
		return op_reading_take_option(&settings->reading, option, value);
	switch (option) {
	case OPTION_CONTEXT:
		settings->has_context = true;
		return take_context(excerpts, value);
	case OPTION_THRESHOLD:
		settings->has_threshold = true;
		return op_option_threshold(value, &excerpts->threshold);
	case OPTION_COLOR:
		return take_colouring(excerpts, value);
	case OPTION_FORMAT:
		return op_format_find(formats, value, &settings->reading.format);
	case OPTION_INTEL:
		excerpts->disassembler_options = "intel";
		return NULL;
	default:
		excerpts->parts |= option == OPTION_SOURCE ? OP_WITH_LINES : 0;
		excerpts->parts |= option == OPTION_ASSEMBLY ? OP_WITH_INSTRUCTIONS : 0;
		excerpts->whole |= option == OPTION_WHOLE;
		settings->reading.presentation.full_names |= option == OPTION_FULL_NAMES;
		return NULL;
	}
}

static struct op_error *choose_defaults(struct settings *settings)
{
	struct op_excerpts_options *excerpts = &settings->excerpts;
	bool for_machines = settings->reading.format->for_machines;

	if (excerpts->whole && settings->has_context)
		return op_error_new(OP_EUSAGE, "choose --whole or --context");
	if (excerpts->symbol && !*excerpts->symbol)
		return op_error_new(OP_EUSAGE, "a function's name cannot be empty");
	excerpts->whole |= excerpts->symbol && !settings->has_context;
	if (!excerpts->parts)
		excerpts->parts = OP_WITH_LINES | OP_WITH_INSTRUCTIONS;
	if (!settings->has_threshold && !for_machines) {
		excerpts->threshold = excerpts->symbol ? 0 : DEFAULT_THRESHOLD;
		excerpts->most_functions = DEFAULT_FUNCTIONS;
	}
	settings->reading.presentation.full_names |= for_machines;
	settings->reading.presentation.excerpts = excerpts;
	/* Annotation always shows inlined calls, and looks them up only where it needs them. */
	settings->reading.query.places.inlines = false;
	return NULL;
}

static struct op_error *run(poptContext words, int *status)
{
	OP_AUTO_CLEAR(settings_free)
	struct settings settings = {
		.reading.format = formats[0],
		.excerpts = { .most_functions = SIZE_MAX, .context = DEFAULT_CONTEXT },
	};

	(void)status;
	OP_TRY(op_options_read(words, take_option, &settings));
	for (const char *word; (word = poptGetArg(words));) {
		if (op_source_word_has_tag(word) || settings.excerpts.symbol)
			OP_TRY(op_source_take_word(&settings.reading.source,
						   &settings.reading.query.selector, word));
		else
			OP_TRY_ALLOC(settings.excerpts.symbol =
					     op_pool_string(&settings.reading.source.text, word));
	}
	OP_TRY(choose_defaults(&settings));
	return op_reading_run(&settings.reading, words);
}

const struct op_command op_annotate_command = {
	.name = "annotate",
	.summary = "show the hot lines and instructions of functions",
	.operands = "[OPTION]... [SYMBOL] [SPEC]...",
	.examples = "  opsis annotate\n"
		    "  opsis annotate --source parse_header\n"
		    "  opsis annotate --assembly --intel 'Matrix::*' --thread worker\n"
		    "  opsis annotate --source-map /build=~/src --color always | less -R\n",
	.options = options,
	.failure_status = OP_EXIT_FAILURE,
	.run = run,
};
