#include "utils/importing.h"

enum {
	OPTION_PROGRAM = OP_FIRST_OPTION_AFTER_SOURCE,
	OPTION_LOAD_ADDRESS,
	OPTION_TSC_HZ,
	OPTION_TSC_RATIO,
	OPTION_MTC_PERIOD,
	OPTION_NOMINAL_RATIO,
};

static const struct poptOption options[] = {
	{ "program", 0, POPT_ARG_STRING, NULL, OPTION_PROGRAM,
	  "read a raw Intel PT trace, of the marker routines in FILE", "FILE" },
	{ "load-address", 0, POPT_ARG_STRING, NULL, OPTION_LOAD_ADDRESS,
	  "where that file was loaded (default: as linked)", "ADDRESS" },
	{ "tsc-hz", 0, POPT_ARG_STRING, NULL, OPTION_TSC_HZ,
	  "the rate of a raw trace's time-stamp counter", "N" },
	{ "tsc-ratio", 0, POPT_ARG_STRING, NULL, OPTION_TSC_RATIO,
	  "for its MTC packets: that rate to the crystal's", "N:D" },
	{ "mtc-period", 0, POPT_ARG_STRING, NULL, OPTION_MTC_PERIOD,
	  "for its MTC packets: their setting, from 0 to 15", "N" },
	{ "nominal-ratio", 0, POPT_ARG_STRING, NULL, OPTION_NOMINAL_RATIO,
	  "for its CYC packets: the highest non-turbo ratio", "N" },
	OP_INCLUDE_SOURCE_OPTIONS,
	POPT_TABLEEND,
};

static bool parse_up_to(const char *text, uint32_t most, uint32_t *out)
{
	uint64_t number;

	if (!op_parse_number(text, &number) || number > most)
		return false;
	*out = (uint32_t)number;
	return true;
}

static bool parse_ratio(const char *text, struct op_pt_rates *rates)
{
	OP_AUTO_FREE char *copy = strdup(text);
	char *rest = copy;

	return copy && parse_up_to(strsep(&rest, ":"), UINT32_MAX, &rates->tsc_ticks) && rest &&
	       parse_up_to(rest, UINT32_MAX, &rates->crystal_ticks) && rates->tsc_ticks &&
	       rates->crystal_ticks;
}

static bool parse_raw_option(struct op_pt_raw *raw, int option, const char *value)
{
	switch (option) {
	case OPTION_LOAD_ADDRESS:
		return op_parse_number(value, &raw->load_address);
	case OPTION_TSC_HZ:
		return op_parse_number(value, &raw->tsc_hz) && raw->tsc_hz;
	case OPTION_TSC_RATIO:
		return parse_ratio(value, &raw->ratios);
	case OPTION_MTC_PERIOD:
		return parse_up_to(value, OP_PT_MAX_MTC_PERIOD, &raw->ratios.mtc_period);
	default:
		return parse_up_to(value, UINT8_MAX, &raw->ratios.nominal_ratio);
	}
}

static struct op_error *take_option(void *context, int option, const char *value)
{
	struct op_import_request *request = context;

	if (option < OPTION_PROGRAM)
		return op_source_take_option(&request->source, option, value);
	request->describes_raw = true;
	request->has_mtc_period |= option == OPTION_MTC_PERIOD;
	if (option == OPTION_PROGRAM)
		return op_option_keep_path(&request->program, value);
	if (parse_raw_option(&request->raw, option, value))
		return NULL;
	return op_error_new(OP_EUSAGE, "'%s' is no value for --%s", value,
			    options[option - OPTION_PROGRAM].longName);
}

static struct op_error *run(poptContext words, int *status)
{
	OP_AUTO_CLEAR(op_import_request_free) struct op_import_request request = { 0 };

	(void)status;
	OP_TRY(op_options_read(words, take_option, &request));
	return op_import_operands(&request, words);
}

const struct op_command op_import_command = {
	.name = "import",
	.summary = "make one session from those of OProfile, perf and opsis, or from CSV",
	.operands = "[OPTION]... PATH...",
	.examples = "  opsis import oprofile_data\n"
		    "  opsis import --session-dir both monday/opsis_data tuesday/opsis_data\n"
		    "  opsis import perf.data\n"
		    "  perf record -g -o - ./app | opsis import -\n"
		    "  opsis import --program app --tsc-hz 2400000000 trace.pt\n"
		    "  opsis import samples.csv\n\n"
		    "with rows such as:\n"
		    "  image,embedded_offset,address,samples\n"
		    "  cell_app,0x1f80,0x1a4,250\n",
	.options = options,
	.failure_status = OP_EXIT_FAILURE,
	.run = run,
};
