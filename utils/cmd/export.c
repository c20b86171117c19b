#include "utils/reading.h"

enum {
	OPTION_FORMAT = OP_FIRST_OWN_OPTION
};

static const struct poptOption options[] = {
	{ "format", 0, POPT_ARG_STRING, NULL, OPTION_FORMAT,
	  "folded: a line for each stack, for flame graphs", "FORMAT" },
	OP_INCLUDE_READING_OPTIONS,
	POPT_TABLEEND,
};

static const struct op_format *const formats[] = { &op_folded_format, NULL };

static struct op_error *take_option(void *context, int option, const char *value)
{
	struct op_reading *reading = context;

	return option == OPTION_FORMAT ? op_format_find(formats, value, &reading->format)
				       : op_reading_take_option(reading, option, value);
}

static struct op_error *run(poptContext words, int *status)
{
	OP_AUTO_CLEAR(op_reading_free)
	struct op_reading reading = {
		.query = { .view = OP_VIEW_STACKS,
			   .by.process_name = true,
			   .places.merge_names = true },
		.one_event = true,
	};

	(void)status;
	OP_TRY(op_options_read(words, take_option, &reading));
	if (!reading.format)
		return op_error_remedy(op_error_new(OP_EUSAGE, "export needs a format"),
				       "add --format %s", formats[0]->name);
	return op_reading_run(&reading, words);
}

const struct op_command op_export_command = {
	.name = "export",
	.summary = "write the stacks for another tool",
	.operands = "--format FORMAT [OPTION]... [SPEC]...",
	.examples = "  opsis export --format folded -o app.folded\n"
		    "  opsis export --format folded --inline --thread 'worker*'\n",
	.options = options,
	.failure_status = OP_EXIT_FAILURE,
	.run = run,
};
