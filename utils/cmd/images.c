#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/param.h>

#include "libop/base/file.h"
#include "libop/image/members.h"
#include "libop/image/scan.h"
#include "utils/command.h"
#include "utils/format/cells.h"
#include "utils/format/format.h"
#include "utils/output.h"
#include "utils/progress.h"
#include "utils/text.h"

enum {
	OPTION_FORMAT = 1,
	OPTION_OUTPUT,
	COMPLAINTS_SHOWN = 10,
};

static const struct poptOption options[] = {
	{ "format", 0, POPT_ARG_STRING, NULL, OPTION_FORMAT, "text (default), csv or json",
	  "FORMAT" },
	{ "output", 'o', POPT_ARG_STRING, NULL, OPTION_OUTPUT, "write to FILE", "FILE" },
	POPT_TABLEEND,
};

struct listing {
	const struct op_format *format;
	char *output_path;
	struct op_output output;
	const char *path;
	int fd;
	struct op_members members;
	size_t listed, complaints, constants;
	uint64_t listed_end, first_constant;
};

static void listing_free(struct listing *listing)
{
	op_output_abandon(&listing->output);
	op_members_free(&listing->members);
	op_close(&listing->fd);
	free(listing->output_path);
}

static struct op_error *take_option(void *context, int option, const char *value)
{
	struct listing *listing = context;

	return option == OPTION_FORMAT ? op_format_find(op_plain_formats, value, &listing->format)
				       : op_option_keep_path(&listing->output_path, value);
}

static struct op_cells cells_of(const struct op_image_info *info, const char *machine,
				const char *name)
{
	return (struct op_cells){
		{ { "offset", OP_CELL_COUNT, .count = info->source.embedded_offset },
		  { "size", OP_CELL_COUNT, .count = info->source.size },
		  { "machine", OP_CELL_TEXT, .text = machine },
		  { "build_id", OP_CELL_TEXT, .text = info->identity.build_id.hex },
		  { "name", OP_CELL_TEXT, .text = name } },
		5
	};
}

static struct op_error *write_image(struct listing *listing, struct op_image_info info,
				    const char *raw_name)
{
	OP_AUTO_CLEAR(op_pool_free) struct op_pool pool = { 0 };
	const char *machine = dwelf_elf_e_machine_string(info.machine)
				      ?: op_pool_printf(&pool, "machine %u", info.machine);
	const char *name = op_text_escape(&pool, raw_name, "");
	FILE *out = listing->output.stream;

	OP_TRY_ALLOC(machine && name);
	struct op_cells cells = cells_of(&info, machine, name);
	if (listing->format == &op_json_format)
		return op_json_write_row(out, &cells, listing->listed++);
	if (listing->format == &op_csv_format) {
		op_csv_write_row(out, &cells);
	} else {
		if (!listing->listed)
			fprintf(out, "%12s %11s  %-20s  %-40s  name\n", "offset", "size", "machine",
				"build id");
		fprintf(out, "%#12" PRIx64 " %11" PRIu64 "  %-20s  %-40s  %s\n",
			info.source.embedded_offset, info.source.size, machine,
			*info.identity.build_id.hex ? info.identity.build_id.hex : "-",
			*name ? name : "-");
	}
	listing->listed++;
	return NULL;
}

static struct op_error *list_image(void *context, const struct op_found_image *found)
{
	struct listing *listing = context;
	OP_AUTO(op_image_close) struct op_image *image = NULL;
	const char *name;

	if (!found->problem)
		op_error_free(op_image_open(
			(struct op_image_source){ fcntl(listing->fd, F_DUPFD_CLOEXEC, 0),
						  found->offset, 0, listing->path },
			OP_IMAGE_MAP, &image));
	/* Any code that reads or writes ELF files has the magic among its constants. */
	if (!found->size && found->offset < listing->listed_end) {
		listing->first_constant =
			listing->constants++ ? listing->first_constant : found->offset;
		return NULL;
	}
	if (!image) {
		if (listing->complaints++ < COMPLAINTS_SHOWN)
			op_say("%s at 0x%" PRIx64 " %s, and is left out",
			       found->size ? "the image" : "the ELF magic", found->offset,
			       found->problem ?: "cannot be read");
		return NULL;
	}
	struct op_image_info info = *op_image_info(image);
	info.source.size = found->size;
	listing->listed_end = MAX(listing->listed_end, found->offset + found->size);
	OP_TRY(op_members_name(&listing->members, image, &name));
	op_progress_yield(listing->output.stream);
	OP_TRY(write_image(listing, info, name));
	fflush(listing->output.stream);
	return NULL;
}

static struct op_error *run(poptContext words, int *status)
{
	OP_AUTO_CLEAR(listing_free) struct listing listing = { &op_text_format, .fd = -1 };

	(void)status;
	OP_TRY(op_options_read(words, take_option, &listing));
	if (!(listing.path = poptGetArg(words)) || poptPeekArg(words))
		return op_error_new(OP_EUSAGE, "images takes one file");
	OP_TRY(op_file_open_regular(listing.path, &listing.fd));
	OP_TRY(op_output_open(&listing.output, listing.output_path));

	FILE *out = listing.output.stream;
	struct op_cells names = cells_of(&(struct op_image_info){ 0 }, "", "");
	if (listing.format == &op_csv_format)
		op_csv_write_names(out, &names);
	fputs(listing.format == &op_json_format ? "{\"images\": [" : "", out);
	op_progress_step("searching %s", listing.path);
	op_progress_follow(listing.fd);
	OP_TRY(op_scan_images(listing.fd, listing.path, (struct op_range){ 0, UINT64_MAX },
			      list_image, &listing));
	op_progress_end();
	fputs(listing.format == &op_json_format ? "]}\n" : "", out);

	if (listing.complaints > COMPLAINTS_SHOWN)
		op_say("%zu more are left out", listing.complaints - COMPLAINTS_SHOWN);
	if (listing.constants)
		op_say("the ELF magic at 0x%" PRIx64
		       " (%zu such in all) is only data in a listed image",
		       listing.first_constant, listing.constants);
	if (!listing.listed && !listing.complaints)
		op_say("there is no ELF image in %s; one that is compressed has to be unpacked "
		       "first",
		       listing.path);
	return op_output_finish(&listing.output);
}

const struct op_command op_images_command = {
	.name = "images",
	.summary = "list the ELF images inside a file",
	.operands = "[OPTION]... FILE",
	.examples = "  opsis images app.apk\n"
		    "  opsis images --format csv firmware.bin\n",
	.options = options,
	.failure_status = OP_EXIT_FAILURE,
	.run = run,
};
