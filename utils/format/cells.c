#include "utils/format/cells.h"

void op_cells_add_text(struct op_cells *cells, const char *name, const char *text)
{
	cells->at[cells->count++] = (struct op_cell){ name, OP_CELL_TEXT, .text = text };
}

void op_cells_add_count(struct op_cells *cells, const char *name, uint64_t count)
{
	cells->at[cells->count++] = (struct op_cell){ name, OP_CELL_COUNT, .count = count };
}

void op_cells_add_percent(struct op_cells *cells, const char *name, double percent)
{
	cells->at[cells->count++] = (struct op_cell){ name, OP_CELL_PERCENT, .percent = percent };
}

static void add_id(struct op_cells *cells, const char *name, uint32_t id)
{
	if (id == OP_NONE)
		op_cells_add_text(cells, name, "all");
	else
		op_cells_add_count(cells, name, id);
}

static void add_cost(struct op_cells *cells, const char *const names[3], struct op_cost cost,
		     uint64_t base)
{
	op_cells_add_count(cells, names[0], cost.samples);
	op_cells_add_count(cells, names[1], cost.weight);
	op_cells_add_percent(cells, names[2], op_percent(cost.weight, base));
}

/* The cells that all rows of a section share. With no section, they only have their names. */
static void add_group(struct op_page *page, const struct op_section *section,
		      struct op_cells *cells)
{
	const struct op_session *session = page->profile->session;
	const struct op_grouping *by = &page->profile->query->by;
	struct op_group_key key = section ? section->group.key : (struct op_group_key){ 0 };
	struct op_process process = { .name = "" };
	struct op_thread thread = { .name = "" };

	if (section) {
		process = session->processes.at[key.process];
		thread = session->threads.at[key.thread];
	}
	op_cells_add_text(cells, "event",
			  section ? op_page_text(page, session->events.at[key.event].name) : "");
	if (by->process || by->thread || by->process_name)
		op_cells_add_text(cells, "process", op_page_text(page, process.name));
	if (by->process || by->thread)
		add_id(cells, "pid", process.pid);
	if (by->thread) {
		op_cells_add_text(cells, "thread", op_page_text(page, thread.name));
		add_id(cells, "tid", thread.tid);
	}
	if (by->cpu)
		add_id(cells, "cpu", key.cpu);
	if (by->time_slice)
		op_cells_add_count(cells, "time_ns", key.time);
	/* In a call graph, a row's own image need not be its group's. */
	if (by->image && page->profile->query->view == OP_VIEW_CALL_GRAPH)
		op_cells_add_text(cells, "sampled_image",
				  section ? op_page_image(page, key.image) : "");
}

/* With the function OP_NONE, they only have their names. */
static void add_row(struct op_page *page, enum op_table_part part, const struct op_row *row,
		    uint32_t depth, uint64_t base, struct op_cells *cells)
{
	static const char *const self_names[] = { "samples", "weight", "percent" };
	static const char *const total_names[] = { "total_samples", "total_weight",
						   "total_percent" };
	static const struct op_function nothing = { .image = OP_NONE };
	const struct op_query *query = page->profile->query;
	uint32_t id = row->place.function;
	const struct op_function *function =
		id == OP_NONE ? &nothing : op_profile_function(page->profile, id);

	add_cost(cells, self_names, row->self, base);
	op_cells_add_text(cells, "image", op_page_image(page, function->image));
	op_cells_add_text(
		cells, "symbol",
		id == OP_NONE || query->view == OP_VIEW_IMAGES ? "" : op_page_symbol(page, id));
	if (query->places.lines && part == OP_PART_ROWS) {
		op_cells_add_text(cells, "file", op_page_text(page, row->place.file));
		op_cells_add_count(cells, "line", row->place.line);
	}
	if (query->places.inlines)
		op_cells_add_text(cells, "inlined", function->inlined ? "yes" : "no");
	if (query->view == OP_VIEW_CALL_GRAPH)
		add_cost(cells, total_names, row->total, base);
	if (part != OP_PART_ROWS)
		op_cells_add_count(cells, "depth", depth);
}

static struct op_cells region_cells(struct op_page *page, const struct op_region_row *row)
{
	struct op_cells cells = { .count = 0 };

	op_cells_add_text(&cells, "kind", op_region_kind_name(row->kind));
	op_cells_add_text(&cells, "name", op_page_text(page, row->name));
	op_cells_add_count(&cells, "count", row->count);
	op_cells_add_count(&cells, "total_ns", row->total_ns);
	op_cells_add_count(&cells, "samples", row->samples);
	op_cells_add_count(&cells, "mean_ns", op_region_mean(row));
	op_cells_add_count(&cells, "median_ns", row->median_ns);
	op_cells_add_count(&cells, "p99_ns", row->p99_ns);
	op_cells_add_count(&cells, "max_ns", row->max_ns);
	op_cells_add_count(&cells, "unended", row->unended);
	op_cells_add_count(&cells, "unbegun", row->unbegun);
	return cells;
}

static struct op_error *each_region(struct op_page *page, op_cells_writer *write)
{
	op_vec_each(row, &page->profile->regions.rows) {
		struct op_cells cells = region_cells(page, row);

		OP_TRY(write(page, &cells, (size_t)(row - page->profile->regions.rows.at)));
	}
	return op_page_check(page);
}

void op_cells_name(struct op_page *page, enum op_table_part part, struct op_cells *cells)
{
	if (page->profile->query->view == OP_VIEW_REGIONS) {
		*cells = region_cells(page, &(struct op_region_row){ .name = "" });
		return;
	}
	cells->count = 0;
	add_row(page, part, &(struct op_row){ .place = { OP_NONE, 0, "" } }, 0, 0, cells);
	add_group(page, NULL, cells);
}

struct op_error *op_cells_each(struct op_page *page, enum op_table_part part,
			       op_cells_writer *write)
{
	size_t written = 0;

	if (page->profile->query->view == OP_VIEW_REGIONS)
		return each_region(page, write);
	op_vec_each(section, &page->profile->sections) {
		const op_tree_row_vec *tree =
			part == OP_PART_CALLEES ? &section->callees : &section->callers;
		size_t count = part == OP_PART_ROWS ? section->rows.count : tree->count;
		struct op_cells group = { .count = 0 }, cells;

		add_group(page, section, &group);
		for (size_t i = 0; i < count; i++) {
			struct op_tree_row call =
				part == OP_PART_ROWS ? (struct op_tree_row){ 0 } : tree->at[i];
			struct op_row row = { { call.function }, call.self, call.total };

			cells.count = 0;
			add_row(page, part, part == OP_PART_ROWS ? &section->rows.at[i] : &row,
				call.depth, section->event_weight, &cells);
			for (size_t j = 0; j < group.count; j++)
				cells.at[cells.count++] = group.at[j];
			OP_TRY(write(page, &cells, written++));
		}
	}
	return op_page_check(page);
}
