#include <inttypes.h>

#include "libop/session/lookup.h"
#include "utils/oprofile/gmon.h"
#include "utils/oprofile/options.h"
#include "utils/output.h"

enum {
	OPTION_OUTPUT = OP_FIRST_TOOL_OPTION
};

static const struct poptOption options[] = {
	{ "output-filename", 'o', POPT_ARG_STRING, NULL, OPTION_OUTPUT,
	  "write to FILE, not gmon.out", "FILE" },
	OP_INCLUDE_TOOL_OPTIONS,
	POPT_TABLEEND,
};

struct conversion {
	struct op_tool tool;
	char *output_path;
	struct op_session *session;
	struct op_profile profile;
	op_grid_row_vec rows;
};

static void conversion_free(struct conversion *conversion)
{
	op_vec_free(&conversion->rows);
	op_profile_free(&conversion->profile);
	if (conversion->session)
		op_session_close(conversion->session);
	op_tool_free(&conversion->tool);
	free(conversion->output_path);
}

static struct op_error *take_option(void *context, int option, const char *value)
{
	struct conversion *conversion = context;

	return option == OPTION_OUTPUT ? op_option_keep_path(&conversion->output_path, value)
				       : op_tool_take_option(&conversion->tool, option, value);
}

/* How many images have samples; `*image` is one of them. */
static size_t count_images(const struct op_profile *profile, uint32_t *image)
{
	size_t count = 0;

	for (uint32_t id = 0; id < profile->images.count; id++) {
		if (profile->images.at[id].samples) {
			*image = id;
			count++;
		}
	}
	return count;
}

/* A program's name selects its libraries too. Then it is the program that is meant. */
static struct op_error *populate(struct conversion *conversion, uint32_t *image)
{
	struct op_query *query = &conversion->tool.query;
	struct op_profile *profile = &conversion->profile;

	OP_TRY(op_profile_populate(profile, conversion->session, query));

	size_t images = count_images(profile, image);
	if (images > 1) {
		op_profile_free(profile);
		*profile = (struct op_profile){ 0 };
		query->programs_only = true;
		OP_TRY(op_profile_populate(profile, conversion->session, query));
	}
	if (images > 1 && count_images(profile, image) != 1)
		return op_error_remedy(op_error_new(OP_EUSAGE,
						    "gprof reads one image, and %zu have samples",
						    images),
				       "name a program or library; 'opreport' lists them");
	if (profile->grid.columns.all.count > 1)
		return op_error_remedy(op_error_new(OP_EUSAGE,
						    "gprof reads one event, and %zu have samples",
						    profile->grid.columns.all.count),
				       "choose one with event:, count: or unit-mask:");
	return op_tool_assess(&conversion->tool, profile);
}

/* gprof knows only the symbol table, and would give other code to the function before it. */
static bool is_known_to_gprof(const struct op_function *function)
{
	return function->named && !strstr(function->symbol, "@plt");
}

static struct op_error *choose_rows(struct conversion *conversion, uint32_t image)
{
	const struct op_profile *profile = &conversion->profile;
	uint64_t left_out = 0;

	op_vec_each(entry, &profile->grid.entries) {
		if (entry->start.image != image)
			continue;
		if (!is_known_to_gprof(op_profile_function(profile, entry->place.function)))
			left_out += op_grid_counts_in(entry->counts, 0);
		else if (op_grid_reaches(&profile->grid, entry->counts, conversion->tool.threshold))
			OP_TRY(op_vec_push(&conversion->rows, (struct op_grid_row){ entry }));
	}
	if (left_out)
		op_say("note: gprof has no names for stubs or code without a symbol, so %" PRIu64
		       " of the samples are left out",
		       left_out);
	return NULL;
}

static struct op_error *run(poptContext words, int *status)
{
	OP_AUTO_CLEAR(conversion_free) struct conversion conversion = { 0 };
	OP_AUTO_CLEAR(op_output_abandon) struct op_output output = { 0 };
	OP_AUTO(op_image_close) struct op_image *file = NULL;
	struct op_tool *tool = &conversion.tool;
	uint32_t image = 0;

	(void)status;
	OP_TRY(op_options_read(words, take_option, &conversion));
	for (const char *word; (word = poptGetArg(words));)
		OP_TRY(op_tool_take_word(tool, word));
	tool->merged = (struct op_merging){ true, true, true, true, true };
	tool->query.grid.details = tool->query.grid.arcs = true;
	op_tool_ask_for_grid(tool);
	OP_TRY(op_tool_open(tool, op_query_detail(&tool->query), &conversion.session));
	OP_TRY(populate(&conversion, &image));
	OP_TRY(op_session_open_image(conversion.session, image, &file));
	OP_TRY(choose_rows(&conversion, image));
	OP_TRY(op_output_open(&output, conversion.output_path ?: "gmon.out"));
	OP_TRY(op_gmon_write(output.stream, op_image_info(file), &conversion.rows));
	return op_output_finish(&output);
}

const struct op_command op_opgprof_command = {
	.name = "opgprof",
	.summary = "write one image's profile for gprof",
	.operands = "[OPTION]... [SPEC]...",
	.examples = "  opgprof ./app && gprof ./app\n"
		    "  opgprof -o work.gmon lib-image:libwork.so\n",
	.options = options,
	.is_oprofile_tool = true,
	.failure_status = OP_EXIT_FAILURE,
	.run = run,
};
