#include "utils/format/xml.h"

#include <inttypes.h>
#include <sys/param.h>

#include "libop/image/demangle.h"
#include "utils/command.h"
#include "utils/format/format.h"
#include "utils/format/xml_document.h"

/* What the columns hold, which decides what a class must say. */
struct survey {
	uint64_t cpus; /* the highest number, plus one */
	bool has_masks;
	op_id_vec events;    /* those in use, in the order of their ids in the document */
	op_id_vec event_ids; /* by event: the id plus one */
};

static void survey_free(struct survey *survey)
{
	op_vec_free(&survey->events);
	op_vec_free(&survey->event_ids);
}

static void document_free(struct op_xml_document *document)
{
	op_vec_free(&document->rows);
	op_vec_free(&document->classes);
	op_vec_free(&document->uses);
	op_vec_free(&document->functions);
}

static struct op_error *survey_columns(const struct op_columns *columns, struct survey *survey)
{
	OP_TRY(op_vec_extend(&survey->event_ids, columns->events.count));
	op_vec_each(column, &columns->all) {
		if (column->cpu != OP_NONE)
			survey->cpus = MAX(survey->cpus, (uint64_t)column->cpu + 1);
		if (survey->event_ids.at[column->event])
			continue;
		OP_TRY(op_vec_push(&survey->events, column->event));
		survey->event_ids.at[column->event] = (uint32_t)survey->events.count;
		survey->has_masks |= columns->events.at[column->event].unit_mask != 0;
	}
	return NULL;
}

static struct op_error *open_profile(struct op_page *page, const struct survey *survey)
{
	const struct op_run *run = &page->profile->session->runs.at[0];
	const char *type = *run->cpu_type ? run->cpu_type : run->machine;
	const char *slash = strchrnul(type, '/');
	OP_AUTO_FREE char *command = op_command_line();
	const char *title = command ? op_pool_printf(&page->pool, "%s ", command) : NULL;

	OP_TRY_ALLOC(title);
	OP_TRY_ALLOC(type = op_pool_copy(&page->pool, type, (size_t)(slash - type)));
	fputs("<?xml version=\"1.0\" ?>\n", page->out);
	op_xml_begin(page, "profile");
	op_xml_text(page, "schemaversion", "3.1");
	op_xml_text(page, "cputype", type);
	op_xml_text(page, "processor", *slash ? slash + 1 : "generic");
	if (survey->cpus > 1)
		op_xml_number(page, "separatedcpus", survey->cpus);
	op_xml_text(page, "mhz", op_page_printf(page, "%g", run->cpu_khz / 1e3));
	op_xml_text(page, "title", title);
	op_xml_enter(page);
	return NULL;
}

static void write_setup(struct op_page *page, const struct survey *survey)
{
	op_xml_open(page, "setup");
	for (size_t id = 0; id < survey->events.count; id++) {
		struct op_event_setup event =
			page->profile->grid.columns.events.at[survey->events.at[id]];

		op_xml_begin(page, "eventsetup");
		op_xml_number(page, "id", id);
		op_xml_text(page, "eventname", event.name);
		op_xml_number(page, "unitmask", event.unit_mask);
		op_xml_number(page, "setupcount", event.count);
		op_xml_end_empty(page);
	}
	op_xml_close(page, "setup");
	fputc('\n', page->out);
}

/* A class is an event on a CPU. Threads share them. */
static struct op_error *write_classes(struct op_xml_document *document, const struct survey *survey)
{
	OP_AUTO_CLEAR(op_index_map_free) struct op_index_map ids = { 0 };
	const struct op_columns *columns = &document->grid->columns;
	struct op_page *page = document->page;

	if (survey->cpus <= 1 && survey->events.count <= 1 && !survey->has_masks)
		return NULL;
	op_xml_open(page, "classes");
	op_vec_each(column, &columns->all) {
		uint32_t next = op_map_count(&ids), *id;

		OP_TRY(op_index_map_slot(&ids, op_pair(column->event, column->cpu), next, &id));
		OP_TRY(op_vec_push(&document->classes, *id));
		if (*id != next)
			continue;
		op_xml_begin(page, "class");
		op_xml_text(page, "name", op_page_printf(page, "c%" PRIu32, *id));
		if (survey->cpus > 1 && column->cpu != OP_NONE)
			op_xml_number(page, "cpu", column->cpu);
		if (survey->events.count > 1)
			op_xml_number(page, "event", survey->event_ids.at[column->event] - 1);
		if (survey->has_masks)
			op_xml_number(page, "mask", columns->events.at[column->event].unit_mask);
		op_xml_end_empty(page);
	}
	op_xml_close(page, "classes");
	return NULL;
}

void op_xml_write_count(const struct op_xml_document *document, struct op_grid_count count,
			bool of_detail)
{
	FILE *out = document->page->out;

	if (document->classes.count)
		fprintf(out, "<count class=\"c%" PRIu32 "\">", document->classes.at[count.column]);
	else
		fputs(of_detail ? "<count class=\"\">" : "<count>", out);
	fprintf(out, "\n%" PRIu64 "</count>\n", count.samples);
}

struct op_error *op_xml_write(struct op_page *page, const struct op_xml_option *options,
			      size_t count)
{
	const struct op_profile *profile = page->profile;
	OP_AUTO_CLEAR(document_free) struct op_xml_document document = { page, &profile->grid };
	OP_AUTO_CLEAR(survey_free) struct survey survey = { 0 };

	OP_TRY(survey_columns(&profile->grid.columns, &survey));
	OP_TRY(op_vec_extend(&document.functions, profile->places.functions.count));
	OP_TRY(op_grid_choose_rows(document.grid, profile->query->row_threshold, &document.rows));
	op_grid_sort_rows(&document.rows,
			  (struct op_grid_order){ { OP_KEY_PROGRAM, OP_KEY_IMAGE }, 2 });
	document.address_digits = op_grid_address_digits(&document.rows);

	OP_TRY(open_profile(page, &survey));
	op_xml_begin(page, "options");
	for (size_t i = 0; i < count; i++)
		if (options[i].value)
			op_xml_text(page, options[i].name, options[i].value);
	op_xml_end_empty(page);
	write_setup(page, &survey);
	OP_TRY(write_classes(&document, &survey));
	OP_TRY(op_xml_write_programs(&document));
	OP_TRY(op_xml_write_tables(&document));
	op_xml_close(page, "profile");
	return op_page_check(page);
}

const char *op_xml_default_name(const void *context, const char *mangled, struct op_pool *pool)
{
	OP_AUTO_FREE char *name = op_demangle(mangled, OP_NAME_FULL);

	(void)context;
	return name ? op_pool_string(pool, name) : NULL;
}

static struct op_error *write_xml(struct op_page *page)
{
	struct op_xml_option lines = { "debuginfo",
				       page->profile->query->places.lines ? "true" : NULL };

	return op_xml_write(page, &lines, 1);
}

const struct op_format op_xml_format = { .name = "xml", .for_machines = true, .write = write_xml };
