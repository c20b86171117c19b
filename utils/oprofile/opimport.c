/* With --output, OProfile's converter of one sample file. Without, `opsis import`. */
#include <fnmatch.h>

#include "libimport/oprofile/sample_file.h"
#include "libop/base/file.h"
#include "utils/importing.h"
#include "utils/output.h"

enum {
	OPTION_ABI = OP_FIRST_OPTION_AFTER_SOURCE,
	OPTION_OUTPUT,
	OPTION_FORCE,
	OPTION_VERBOSE,
};

static const struct poptOption options[] = {
	{ "output", 'o', POPT_ARG_STRING, NULL, OPTION_OUTPUT,
	  "convert one sample file to this machine's layout, as FILE", "FILE" },
	{ "abi", 'a', POPT_ARG_STRING, NULL, OPTION_ABI,
	  "check that file against its session's abi file", "FILE" },
	{ "force", 'f', POPT_ARG_NONE, NULL, OPTION_FORCE, "convert even if it has that layout" },
	{ "verbose", 'V', POPT_ARG_NONE, NULL, OPTION_VERBOSE, "say what layout it has" },
	OP_INCLUDE_SOURCE_OPTIONS,
	POPT_TABLEEND,
};

struct settings {
	struct op_import_request import;
	char *abi, *output;
	bool force, verbose;
};

static void settings_free(struct settings *settings)
{
	op_import_request_free(&settings->import);
	free(settings->abi);
	free(settings->output);
}

static struct op_error *take_option(void *context, int option, const char *value)
{
	struct settings *settings = context;

	if (option < OPTION_ABI)
		return op_source_take_option(&settings->import.source, option, value);
	if (option == OPTION_ABI || option == OPTION_OUTPUT)
		return op_option_keep_path(
			option == OPTION_ABI ? &settings->abi : &settings->output, value);
	settings->force |= option == OPTION_FORCE;
	settings->verbose |= option == OPTION_VERBOSE;
	return NULL;
}

static struct op_error *read_all(const char *path, struct op_buffer *bytes)
{
	OP_AUTO_CLOSE int fd = -1;

	OP_TRY(op_file_open_regular(path, &fd));
	return op_file_read_rest(fd, path, bytes);
}

static bool abi_says(const char *text, const char *name, uint64_t value)
{
	const char *line = strstr(text, name);

	return line && strtoull(line + strlen(name), NULL, 10) == value;
}

/* A sample file tells its own layout, so this only guards against a mix-up. */
static struct op_error *check_abi(const char *path, const struct op_odb *odb)
{
	OP_AUTO_BUFFER struct op_buffer text = { 0 };

	OP_TRY(read_all(path, &text));
	if (abi_says((char *)text.bytes, "little_endian", !odb->nodes.big_endian) &&
	    abi_says((char *)text.bytes, "sizeof_struct_opd_header", odb->header_size))
		return NULL;
	return op_error_remedy(
		op_error_new(OP_ECORRUPT, "%s does not describe %s", path, odb->nodes.name),
		"leave out --abi, which is not needed");
}

static struct op_error *convert(const struct settings *settings, const char *path,
				struct op_buffer *converted)
{
	OP_AUTO_BUFFER struct op_buffer bytes = { 0 };
	struct op_odb odb;

	/* It is ELF, which every machine reads. */
	if (!fnmatch("*.jo", path, 0))
		return read_all(path, converted);
	OP_TRY(op_odb_read(path, &bytes, &odb));
	if (settings->verbose)
		op_say("%s: format %#x, %s-endian, a header of %zu bytes", path, odb.header.version,
		       odb.nodes.big_endian ? "big" : "little", odb.header_size);
	if (settings->abi)
		OP_TRY(check_abi(settings->abi, &odb));
	if (odb.is_native && !settings->force)
		return op_error_remedy(
			op_error_new(OP_EREFUSED, "%s has this machine's layout already", path),
			"no conversion is necessary; --force copies it");
	return op_odb_write_native(odb, converted);
}

static struct op_error *run(poptContext words, int *status)
{
	OP_AUTO_CLEAR(settings_free)
	struct settings settings = { .import.source.for_oprofile_tool = true };
	OP_AUTO_CLEAR(op_output_abandon) struct op_output output = { 0 };
	OP_AUTO_BUFFER struct op_buffer converted = { 0 };

	(void)status;
	OP_TRY(op_options_read(words, take_option, &settings));
	if (!settings.output && (settings.abi || settings.force))
		return op_error_new(OP_EUSAGE, "--abi and --force need --output");
	if (!settings.output)
		return op_import_operands(&settings.import, words);

	const char *path = poptGetArg(words);
	if (!path || poptPeekArg(words))
		return op_error_new(OP_EUSAGE, "--output converts exactly one sample file");
	OP_TRY(convert(&settings, path, &converted));
	OP_TRY(op_output_open(&output, settings.output));
	fwrite(converted.bytes, 1, converted.size, output.stream);
	return op_output_finish(&output);
}

const struct op_command op_opimport_command = {
	.name = "opimport",
	.summary = "convert a sample file from another machine, or import sessions",
	.operands = "[OPTION]... PATH...",
	.examples = "  opimport -a abi -o native/CYCLES.100000.0.all.all.all "
		    "CYCLES.100000.0.all.all.all\n"
		    "  opimport monday/oprofile_data tuesday/oprofile_data\n",
	.options = options,
	.is_oprofile_tool = true,
	.failure_status = OP_EXIT_FAILURE,
	.run = run,
};
