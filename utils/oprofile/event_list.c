#include "utils/oprofile/event_list.h"

#include <inttypes.h>

#include "utils/format/xml_writer.h"

#define TITLE "oprofile: available events for CPU type \"%s\""

static bool is_mask(const op_catalog *catalog, const struct op_catalog_entry *entry)
{
	return entry < catalog->at + catalog->count && entry->mask;
}

static const struct op_catalog_entry *default_mask(const op_catalog *catalog,
						   const struct op_catalog_entry *event)
{
	for (const struct op_catalog_entry *mask = event + 1; is_mask(catalog, mask); mask++)
		if (mask->is_default_mask)
			return mask;
	return NULL;
}

static void print_event(FILE *out, const op_catalog *catalog, const struct op_catalog_entry *event)
{
	const struct op_catalog_entry *usual = default_mask(catalog, event);

	fprintf(out, "%s: (counter: all)\n\t%s (min count: %" PRIu64 ")\n", event->oprofile_name,
		event->description, event->least_period);
	if (is_mask(catalog, event + 1))
		fprintf(out, "\tUnit masks (default %s)\n\t----------\n",
			usual ? usual->mask : "none");
}

void op_event_list_print(FILE *out, const char *cpu, const op_catalog *catalog)
{
	fprintf(out, TITLE "\n\n", cpu);
	op_vec_each(entry, catalog) {
		if (entry->mask)
			fprintf(out, "\t0x%.2" PRIx64 ": (name=%s) %s\n", entry->unit_mask,
				entry->mask, entry->description);
		else
			print_event(out, catalog, entry);
	}
}

static void write_masks(struct op_page *page, const op_catalog *catalog,
			const struct op_catalog_entry *event)
{
	const struct op_catalog_entry *usual = default_mask(catalog, event);

	op_xml_begin(page, "unit_masks");
	op_xml_number(page, "default", usual ? usual->unit_mask : 0);
	/* libpfm4 does not tell which masks may be combined. */
	op_xml_text(page, "category", "exclusive");
	op_xml_enter(page);
	for (const struct op_catalog_entry *mask = event + 1; is_mask(catalog, mask); mask++) {
		op_xml_begin(page, "unit_mask");
		op_xml_text(page, "name", mask->mask);
		op_xml_number(page, "mask", mask->unit_mask);
		op_xml_text(page, "desc", mask->description);
		op_xml_end_empty(page);
	}
	op_xml_close(page, "unit_masks");
}

static void write_event(struct op_page *page, const op_catalog *catalog,
			const struct op_catalog_entry *event)
{
	op_xml_begin(page, "event");
	op_xml_text(page, "event_name", event->oprofile_name);
	op_xml_text(page, "desc", event->description);
	/* The kernel assigns the counters, so none is ruled out. */
	op_xml_number(page, "counter_mask", UINT8_MAX);
	op_xml_number(page, "min_count", event->least_period);
	if (!is_mask(catalog, event + 1)) {
		op_xml_end_empty(page);
		return;
	}
	op_xml_enter(page);
	write_masks(page, catalog, event);
	op_xml_close(page, "event");
}

struct op_error *op_event_list_print_xml(FILE *out, const char *cpu, const op_catalog *catalog)
{
	OP_AUTO_CLEAR(op_page_free) struct op_page page = { .out = out };

	op_xml_begin(&page, "help_events");
	op_xml_text(&page, "schemaversion", "2.0");
	op_xml_enter(&page);
	op_xml_begin(&page, "header");
	op_xml_text(&page, "title", op_page_printf(&page, TITLE, cpu));
	op_xml_end_empty(&page);
	op_vec_each(entry, catalog) {
		if (!entry->mask)
			write_event(&page, catalog, entry);
	}
	op_xml_close(&page, "help_events");
	return op_page_check(&page);
}
