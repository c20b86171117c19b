#include <inttypes.h>

#include "libimport/counts_csv.h"
#include "libimport/perf_data.h"
#include "libimport/pt_raw.h"
#include "libimport/pt_session.h"
#include "libop/base/parse.h"
#include "libop/base/shell.h"
#include "utils/command.h"

enum {
	OPTION_STORE = 1,
	OPTION_ROOT,
	OPTION_PROGRAM,
	OPTION_LOAD_ADDRESS,
	OPTION_TSC_HZ,
	OPTION_TSC_RATIO,
	OPTION_MTC_PERIOD,
	OPTION_NOMINAL_RATIO,
};

static const struct poptOption options[] = {
	{ "session-dir", 0, POPT_ARG_STRING, NULL, OPTION_STORE,
	  "keep the session in DIR (default: " OP_DEFAULT_STORE ")", "DIR" },
	{ "root", 0, POPT_ARG_STRING, NULL, OPTION_ROOT,
	  "look for the programs of a perf.data under DIR", "DIR" },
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
	POPT_TABLEEND,
};

struct request {
	char *store, *root, *program;
	struct op_pt_raw raw;
	bool describes_raw, has_mtc_period;
};

static void request_free(struct request *request)
{
	free(request->store);
	free(request->root);
	free(request->program);
}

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
	struct request *request = context;

	if (option == OPTION_STORE)
		return op_option_keep_path(&request->store, value);
	if (option == OPTION_ROOT)
		return op_option_keep_path(&request->root, value);
	request->describes_raw = true;
	request->has_mtc_period |= option == OPTION_MTC_PERIOD;
	if (option == OPTION_PROGRAM)
		return op_option_keep_path(&request->program, value);
	if (parse_raw_option(&request->raw, option, value))
		return NULL;
	return op_error_new(OP_EUSAGE, "'%s' is no value for --%s", value,
			    options[option - OPTION_STORE].longName);
}

static void warn(void *context, const char *text)
{
	(void)context;
	op_say("%s", text);
}

static struct op_error *import_counts(poptContext words, const char *store, struct op_pool *pool,
				      const char **summary)
{
	OP_AUTO_CLEAR(op_counts_free) struct op_counts counts = { { NULL, warn } };

	for (const char *path; (path = poptGetArg(words));)
		OP_TRY(op_counts_read_csv(&counts, path));
	OP_TRY(op_counts_store(&counts, store));
	*summary = op_pool_printf(pool, "%" PRIu64 " samples in %zu image%s; next: opsis report",
				  counts.samples, counts.images.count,
				  counts.images.count == 1 ? "" : "s");
	return NULL;
}

static struct op_error *read_raw(struct request *request, struct op_pt_trace *trace)
{
	if (op_perf_data_is_at(trace->path))
		return op_error_new(OP_EUSAGE, "%s is a perf.data, not a raw trace", trace->path);
	if (!request->program || !request->raw.tsc_hz)
		return op_error_new(OP_EUSAGE, "a raw trace needs --program and --tsc-hz");
	if (request->has_mtc_period != !!request->raw.ratios.tsc_ticks)
		return op_error_new(OP_EUSAGE, "--tsc-ratio and --mtc-period go together");
	request->raw.program = request->program;
	return op_pt_raw_read(trace, &request->raw);
}

static struct op_error *import_trace(poptContext words, struct request *request, const char *store,
				     struct op_pool *pool, const char **summary)
{
	OP_AUTO_CLEAR(op_pt_trace_free)
	struct op_pt_trace trace = { poptGetArg(words), request->root, { NULL, warn } };
	uint64_t marks = 0;

	if (poptPeekArg(words))
		return op_error_new(OP_EUSAGE, "import takes one trace at a time");
	OP_TRY(request->describes_raw ? read_raw(request, &trace) : op_perf_data_read(&trace));
	OP_TRY(op_pt_session_store(&trace, store, &marks));
	*summary = op_pool_printf(pool, "%" PRIu64 " marker%s; next: opsis report --regions", marks,
				  marks == 1 ? "" : "s");
	return NULL;
}

static struct op_error *run(poptContext words, int *status)
{
	OP_AUTO_CLEAR(request_free) struct request request = { 0 };
	OP_AUTO_CLEAR(op_pool_free) struct op_pool pool = { 0 };
	const char *summary = NULL;

	(void)status;
	OP_TRY(op_options_read(words, take_option, &request));
	if (!poptPeekArg(words))
		return op_error_new(OP_EUSAGE, "import needs a file");

	const char *store = request.store ?: OP_DEFAULT_STORE;
	bool is_perf_data = !request.describes_raw && op_perf_data_is_at(poptPeekArg(words));
	if (request.root && !is_perf_data)
		return op_error_new(OP_EUSAGE, "--root is for a perf.data");
	if (is_perf_data || request.describes_raw)
		OP_TRY(import_trace(words, &request, store, &pool, &summary));
	else
		OP_TRY(import_counts(words, store, &pool, &summary));

	const char *quoted = request.store ? op_shell_quote(&pool, store) : "";
	OP_TRY_ALLOC(summary && quoted);
	op_say("imported %s%s%s", summary, request.store ? " --session-dir " : "", quoted);
	return NULL;
}

const struct op_command op_import_command = {
	.name = "import",
	.summary = "make a session from counts in CSV, or from markers in Intel PT",
	.operands = "[OPTION]... FILE...",
	.examples = "  opsis import perf.data\n"
		    "  opsis import --program app --tsc-hz 2400000000 trace.pt\n"
		    "  opsis import samples.csv\n\n"
		    "with rows such as:\n"
		    "  image,embedded_offset,address,samples\n"
		    "  cell_app,0x1f80,0x1a4,250\n",
	.options = options,
	.failure_status = OP_EXIT_FAILURE,
	.run = run,
};
