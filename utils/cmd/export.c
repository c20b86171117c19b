#include "utils/reading.h"

enum {
	OPTION_FORMAT = OP_FIRST_OWN_OPTION
};

static const struct poptOption options[] = {
	{ "format", 0, POPT_ARG_STRING, NULL, OPTION_FORMAT,
	  "html, svg, pprof, firefox, speedscope, trace, callgrind or folded; without it, the name "
	  "after -o decides",
	  "FORMAT" },
	OP_INCLUDE_READING_OPTIONS,
	POPT_TABLEEND,
};

static const struct op_format *const formats[] = {
	&op_html_format,      &op_svg_format,	     &op_pprof_format,
	&op_firefox_format,   &op_speedscope_format, &op_trace_format,
	&op_callgrind_format, &op_folded_format,     NULL,
};

static struct op_error *take_option(void *context, int option, const char *value)
{
	struct op_reading *reading = context;

	return option == OPTION_FORMAT ? op_format_find(formats, value, &reading->format)
				       : op_reading_take_option(reading, option, value);
}

static struct op_error *ask_for_format(const char *path)
{
	struct op_error *error =
		path ? op_error_new(OP_EUSAGE, "the name %s does not say which format to write",
				    path)
		     : op_error_new(OP_EUSAGE, "export needs a format");

	error = op_error_remedy(error, "choose one with --format, or by the name after -o:");
	for (size_t i = 0; formats[i] && error->remedy; i++)
		error = op_error_remedy(error, "%s%s %s (%s)", error->remedy, i ? "," : "",
					formats[i]->name, formats[i]->file_names[0]);
	return error;
}

static struct op_error *run(poptContext words, int *status)
{
	OP_AUTO_CLEAR(op_reading_free) struct op_reading reading = { 0 };

	(void)status;
	OP_TRY(op_options_read(words, take_option, &reading));
	if (!reading.format && reading.output_path)
		reading.format = op_format_for_file(formats, reading.output_path);
	if (!reading.format)
		return ask_for_format(reading.output_path);
	return op_reading_run(&reading, words);
}

const struct op_command op_export_command = {
	.name = "export",
	.summary = "write a flame graph, or a profile for another tool",
	.operands = "[--format FORMAT] [-o FILE] [OPTION]... [SPEC]...",
	.examples = "  opsis export -o app.html\n"
		    "  opsis export -o app.svg --time 2-5\n"
		    "  opsis export -o app.pb.gz && go tool pprof -top app.pb.gz\n"
		    "  opsis export --format folded --inline --thread 'worker*'\n",
	.options = options,
	.failure_status = OP_EXIT_FAILURE,
	.run = run,
};
