#include <inttypes.h>
#include <math.h>

#include "libop/base/file.h"
#include "utils/oprofile/layout.h"
#include "utils/oprofile/names.h"
#include "utils/text.h"

#define INDENT "  "
#define RULE "-------------------------------------------------------------------------------\n"
#define GONE "---"

enum {
	ADDRESS_WIDTH = 9,
	COUNT_WIDTH = 9,
	RUNNING_COUNT_WIDTH = 14,
	SHARE_WIDTH = 9,
	RUNNING_SHARE_WIDTH = 11,
	CHANGE_WIDTH = 10,
	SOURCE_WIDTH = 28,
	FILE_WIDTH = 25,
};

/* For a run of lines, by column: what their shares are of, and their sum so far. */
struct base {
	uint64_t whole, running;
	/* Long tables repeat their counts, and formatting is most of their cost. */
	uint64_t latest;
	char latest_text[64];
};
typedef OP_VEC(struct base) base_vec;

struct table {
	struct op_page *page;
	const struct op_layout *layout;
	const struct op_grid *grid;
	bool has_sources, has_images, has_programs;
	int address_digits;
	size_t padding; /* that is due, if another field follows */

	op_grid_row_vec rows;
	base_vec outer, inner;
	struct op_grid_arcs arcs;
};

struct line {
	struct op_grid_row row;
	struct op_grid_counts counts;
	struct op_image_addr address;
	struct op_place place;
	const char *suffix; /* of the function's name; NULL leaves out all names */
};

static void table_free(struct table *table)
{
	op_vec_free(&table->rows);
	op_vec_free(&table->outer);
	op_vec_free(&table->inner);
	op_grid_arcs_free(&table->arcs);
}

/* `used` is how much of the field's `width` it takes. */
static void put_measured(struct table *table, const char *text, size_t used, size_t width)
{
	for (; table->padding; table->padding--)
		putc_unlocked(' ', table->page->out);
	fputs_unlocked(text, table->page->out);
	table->padding = used < width ? width - used : 1;
}

static void put(struct table *table, const char *text, size_t width)
{
	put_measured(table, text, width ? op_text_width(text) : 0, width);
}

static void put_count(struct table *table, uint64_t count, size_t width)
{
	char text[24];

	snprintf(text, sizeof(text), "%" PRIu64, count);
	put(table, text, width);
}

static void end_line(struct table *table)
{
	table->padding = 0;
	fputc('\n', table->page->out);
}

static void write_titles(struct table *table)
{
	const struct op_layout *layout = table->layout;

	if (layout->has_addresses)
		put(table, "vma", ADDRESS_WIDTH);
	for (size_t i = 0; i < table->grid->columns.all.count; i++) {
		put(table, "samples", COUNT_WIDTH);
		if (layout->accumulates)
			put(table, "cum. samples", RUNNING_COUNT_WIDTH);
		put(table, "%", SHARE_WIDTH);
		if (layout->accumulates)
			put(table, "cum. %", RUNNING_SHARE_WIDTH);
		if (layout->old)
			put(table, "diff %", CHANGE_WIDTH);
	}
	if (table->has_sources)
		put(table, "linenr info", SOURCE_WIDTH);
	if (table->has_images)
		put(table, "image name", FILE_WIDTH);
	if (table->has_programs)
		put(table, "app name", FILE_WIDTH);
	put(table, "symbol name", 0);
	end_line(table);
}

static void put_change(struct table *table, struct op_grid_row row, uint32_t column)
{
	double change = op_grid_change((struct op_grid_pair){ table->layout->old, table->grid },
				       row, column);

	if (isinf(change))
		put(table, change > 0 ? "+++" : GONE, CHANGE_WIDTH);
	else
		put(table, op_oprofile_change(change).text, CHANGE_WIDTH);
}

/* A count and its share, as one field. */
static void put_pair(struct table *table, uint64_t samples, struct base *base)
{
	if (samples && OP_EXCHANGE(base->latest, samples) != samples)
		snprintf(base->latest_text, sizeof(base->latest_text), "%-*" PRIu64 " %s",
			 COUNT_WIDTH - 1, samples, op_oprofile_percent(samples, base->whole).text);

	const char *text = samples ? base->latest_text : "0              0";
	put_measured(table, text, strlen("100.000"), SHARE_WIDTH);
}

static void put_column(struct table *table, const struct line *line, uint32_t column,
		       struct base *base)
{
	uint64_t samples = op_grid_counts_in(line->counts, column);

	if (line->row.old == line->row.entry) {
		put_count(table, samples, COUNT_WIDTH);
		if (table->layout->accumulates)
			put(table, GONE, RUNNING_COUNT_WIDTH);
		put(table, GONE, SHARE_WIDTH);
		if (table->layout->accumulates)
			put(table, GONE, RUNNING_SHARE_WIDTH);
	} else if (table->layout->accumulates) {
		base->running += samples;
		put_count(table, samples, COUNT_WIDTH);
		put_count(table, base->running, RUNNING_COUNT_WIDTH);
		put(table, op_oprofile_percent(samples, base->whole).text, SHARE_WIDTH);
		put(table, op_oprofile_percent(base->running, base->whole).text,
		    RUNNING_SHARE_WIDTH);
	} else {
		put_pair(table, samples, base);
	}
	if (table->layout->old)
		put_change(table, line->row, column);
}

static const char *source_of(const struct table *table, struct op_place place)
{
	if (!*place.file)
		return "(no location information)";
	return op_page_printf(table->page, "%s:%" PRIu32,
			      table->layout->order.by_path ? place.file : op_path_base(place.file),
			      place.line);
}

static void put_file(struct table *table, const struct op_grid_file *file)
{
	put(table,
	    op_page_text(table->page, table->layout->order.by_path ? file->found_at : file->name),
	    FILE_WIDTH);
}

static void write_line(struct table *table, const struct line *line, base_vec *bases)
{
	const struct op_grid_entry *entry = line->row.entry;
	char address[24];

	if (table->layout->has_addresses) {
		snprintf(address, sizeof(address), "%0*" PRIx64, table->address_digits,
			 line->address.value);
		put(table, address, ADDRESS_WIDTH);
	}
	for (uint32_t column = 0; column < bases->count; column++)
		put_column(table, line, column, &bases->at[column]);
	if (table->has_sources)
		put(table, source_of(table, line->place), SOURCE_WIDTH);
	if (line->suffix) {
		if (table->has_images)
			put_file(table, &entry->image);
		if (table->has_programs)
			put_file(table, &entry->program);
		put(table, op_page_text(table->page, entry->name), 0);
		fputs(line->suffix, table->page->out);
	}
	end_line(table);
}

static struct line line_of(struct op_grid_row row)
{
	return (struct line){ row, row.entry->counts, row.entry->address, row.entry->place, "" };
}

static void begin_inner_column(struct table *table, uint32_t column, uint64_t whole)
{
	table->inner.at[column] =
		(struct base){ table->layout->has_global_shares ? table->outer.at[column].whole
								: whole };
}

static void write_details(struct table *table, struct op_grid_row row)
{
	for (uint32_t column = 0; column < table->inner.count; column++)
		begin_inner_column(table, column, op_grid_counts_in(row.entry->counts, column));
	op_vec_each(detail, &row.entry->details) {
		fputs(INDENT, table->page->out);
		write_line(table,
			   &(struct line){ row, detail->counts, detail->address, detail->place },
			   &table->inner);
	}
}

static struct op_error *write_arcs(struct table *table, const struct op_grid_entry *entry,
				   struct op_grid_parts parts)
{
	OP_TRY(op_grid_choose_arcs(table->grid, parts, table->page->profile->query->row_threshold,
				   &table->arcs));
	for (uint32_t column = 0; column < table->inner.count; column++)
		begin_inner_column(table, column, table->arcs.totals.at[column]);
	op_vec_each(shown, &table->arcs.shown) {
		const struct op_grid_part *arc = *shown;
		struct line line = line_of((struct op_grid_row){ arc->other ?: entry });

		line.counts = arc->counts;
		line.suffix = arc->other ? "" : " [self]";
		fputs(INDENT, table->page->out);
		write_line(table, &line, &table->inner);
	}
	return NULL;
}

static struct op_error *write_row(struct table *table, struct op_grid_row row)
{
	const struct op_grid_request *request = &table->page->profile->query->grid;
	struct line line = line_of(row);

	if (request->arcs)
		OP_TRY(write_arcs(table, row.entry, row.entry->callers));
	write_line(table, &line, &table->outer);
	if (request->details)
		write_details(table, row);
	if (request->arcs) {
		OP_TRY(write_arcs(table, row.entry, row.entry->callees));
		fputs(RULE, table->page->out);
	}
	return NULL;
}

static bool leaves_program(struct op_grid_parts arcs)
{
	op_vec_each(arc, &arcs) {
		if (arc->other && !op_grid_entry_is_in_program(arc->other))
			return true;
	}
	return false;
}

static struct op_error *prepare(struct table *table)
{
	const struct op_query *query = table->page->profile->query;
	const struct op_grid *old = table->layout->old, *grid = table->grid;

	OP_TRY(old ? op_grid_compare((struct op_grid_pair){ old, grid }, query->row_threshold,
				     &table->rows)
		   : op_grid_choose_rows(grid, query->row_threshold, &table->rows));
	op_grid_sort_rows(&table->rows, table->layout->order);
	table->address_digits = op_grid_address_digits(&table->rows);
	table->has_sources = query->places.lines;
	table->has_programs = grid->mixes_programs || (old && old->mixes_programs);
	op_vec_each(row, &table->rows)
		table->has_images |= !op_grid_entry_is_in_program(row->entry) ||
				     leaves_program(row->entry->callers) ||
				     leaves_program(row->entry->callees);
	op_vec_each(column, &grid->columns.all)
		OP_TRY(op_vec_push(&table->outer, (struct base){ column->samples }));
	return op_vec_extend(&table->inner, table->outer.count);
}

struct op_error *op_layout_write_symbols(struct op_page *page, const struct op_layout *layout)
{
	OP_AUTO_CLEAR(table_free) struct table table = { page, layout, &page->profile->grid };

	OP_TRY(prepare(&table));
	if (!layout->omits_headers)
		write_titles(&table);
	if (page->profile->query->grid.arcs)
		fputs(RULE, page->out);
	op_vec_each(row, &table.rows)
		OP_TRY(write_row(&table, *row));
	return op_page_check(page);
}
