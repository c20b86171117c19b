#include <inttypes.h>
#include <linux/perf_event.h>

#include "daemon/live/catalog.h"
#include "daemon/live/vendor_events.h"
#include "utils/command.h"
#include "utils/format/cells.h"
#include "utils/format/format.h"
#include "utils/output.h"

enum {
	OPTION_FORMAT = 1,
	NAME_WIDTH = 24
};

static const struct poptOption options[] = {
	{ "all", 'a', POPT_ARG_NONE, NULL, 'a', "also list those that this machine cannot count" },
	{ "cpu-type", 'c', POPT_ARG_STRING, NULL, 'c',
	  "list another CPU's, by libpfm4's name for it; implies --all", "NAME" },
	{ "format", 0, POPT_ARG_STRING, NULL, OPTION_FORMAT, "text (default), csv or json",
	  "FORMAT" },
	POPT_TABLEEND,
};

struct listing {
	const struct op_format *format;
	bool with_absent;
	const char *const *words; /* or NULL */
	struct op_pool text;
	op_catalog catalog;
	struct op_output output;
	size_t rows;
	const char *last_kind;
};

static void listing_free(struct listing *listing)
{
	op_pool_free(&listing->text);
	op_vec_free(&listing->catalog);
	op_output_abandon(&listing->output);
}

static struct op_error *take_option(void *context, int option, const char *value)
{
	struct listing *listing = context;

	if (option == OPTION_FORMAT)
		return op_format_find(op_plain_formats, value, &listing->format);
	listing->with_absent = true;
	return option == 'c' ? op_vendor_assume(value) : NULL;
}

static const char *kind_of(const struct op_catalog_entry *entry)
{
	if (entry->is_vendors)
		return "vendor";
	return entry->type == PERF_TYPE_SOFTWARE ? "software" : "hardware";
}

static bool is_wanted(const struct listing *listing, const struct op_catalog_entry *entry,
		      const char *name)
{
	for (const char *const *word = listing->words; word && *word; word++)
		if (strcasestr(name, *word) || strcasestr(entry->oprofile_name, *word) ||
		    strcasestr(entry->description, *word) || !strcasecmp(kind_of(entry), *word))
			return true;
	return !listing->words;
}

static void print_text(struct listing *listing, const struct op_catalog_entry *entry,
		       const char *name)
{
	static const char *const marks[] = { [OP_AVAILABLE] = "",
					     [OP_NEEDS_PRIVILEGE] = " [needs root]",
					     [OP_ABSENT] = " [not on this machine]" };
	const char *kind = kind_of(entry);
	FILE *out = listing->output.stream;

	if (!listing->rows || strcmp(kind, listing->last_kind) != 0)
		fprintf(out, "%s%s events:\n", listing->rows ? "\n" : "",
			entry->is_vendors ? op_vendor_cpu() : kind);
	listing->last_kind = kind;
	fprintf(out, "  %-*s %s%s%s\n", entry->is_vendors ? 2 * NAME_WIDTH : NAME_WIDTH, name,
		entry->description, entry->needs_mask ? " [needs a mask]" : "",
		marks[entry->availability]);
}

static struct op_error *print_cells(struct listing *listing, const struct op_catalog_entry *entry,
				    const char *name)
{
	static const char *const states[] = {
		[OP_AVAILABLE] = "yes", [OP_NEEDS_PRIVILEGE] = "needs root", [OP_ABSENT] = "no"
	};
	const char *config = op_pool_printf(&listing->text, "0x%" PRIx64, entry->config);
	const char *config1 = op_pool_printf(&listing->text, "0x%" PRIx64, entry->config1);
	FILE *out = listing->output.stream;
	struct op_cells cells = { 0 };

	OP_TRY_ALLOC(config && config1);
	op_cells_add_text(&cells, "name", name);
	op_cells_add_text(&cells, "kind", kind_of(entry));
	op_cells_add_text(&cells, "available", states[entry->availability]);
	op_cells_add_count(&cells, "type", entry->type);
	op_cells_add_text(&cells, "config", config);
	op_cells_add_text(&cells, "config1", config1);
	op_cells_add_text(&cells, "description", entry->description);
	if (listing->format == &op_json_format) {
		fputs(listing->rows ? "" : "{\"events\": [", out);
		return op_json_write_row(out, &cells, listing->rows);
	}
	if (!listing->rows)
		op_csv_write_names(out, &cells);
	op_csv_write_row(out, &cells);
	return NULL;
}

static struct op_error *print_entry(struct listing *listing, const struct op_catalog_entry *entry)
{
	const char *name =
		entry->mask ? op_pool_printf(&listing->text, "%s.%s", entry->name, entry->mask)
			    : entry->name;
	bool is_text = listing->format == &op_text_format;

	OP_TRY_ALLOC(name);
	/* A program is given only names that -e takes. */
	if (!is_wanted(listing, entry, name) || (entry->needs_mask && !is_text))
		return NULL;
	if (is_text)
		print_text(listing, entry, name);
	else
		OP_TRY(print_cells(listing, entry, name));
	listing->rows++;
	return NULL;
}

static struct op_error *run(poptContext words, int *status)
{
	OP_AUTO_CLEAR(listing_free) struct listing listing = { &op_text_format };

	(void)status;
	OP_TRY(op_options_read(words, take_option, &listing));
	listing.words = poptGetArgs(words);
	OP_TRY(op_catalog_read(listing.with_absent, &listing.catalog));
	OP_TRY(op_output_open(&listing.output, NULL));
	op_vec_each(entry, &listing.catalog)
		OP_TRY(print_entry(&listing, entry));
	struct op_error *no_tables =
		listing.with_absent || op_catalog_has_counters() ? op_vendor_load() : NULL;
	if (no_tables)
		op_error_report(no_tables);
	if (!listing.rows)
		return op_error_remedy(op_error_new(OP_ENOTFOUND, "no event here matches '%s'",
						    listing.words ? *listing.words : ""),
				       "'opsis events --all' lists all that are known");
	if (listing.format == &op_json_format)
		fputs("\n]}\n", listing.output.stream);
	OP_TRY(op_output_finish(&listing.output));
	if (!listing.with_absent && !op_catalog_has_counters())
		op_say("this machine has no hardware counters; --all lists their events too");
	return NULL;
}

const struct op_command op_events_command = {
	.name = "events",
	.summary = "list the events that this machine can sample and count",
	.operands = "[OPTION]... [WORD]...",
	.examples = "  opsis events\n"
		    "  opsis events cache tlb\n"
		    "  opsis events --cpu-type skl --format csv\n",
	.options = options,
	.failure_status = OP_EXIT_FAILURE,
	.run = run,
};
