#include "utils/oprofile/event_list.h"

#include <inttypes.h>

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
