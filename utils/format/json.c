#include "utils/format/json.h"

#include "utils/format/cells.h"
#include "utils/format/format.h"

/* Each row is built and written by itself, so that memory does not grow with the output. */

struct op_error *op_json_write_value(FILE *out, const char *before, json_t *value)
{
	OP_AUTO_FREE char *text = json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(7));

	json_decref(value);
	OP_TRY_ALLOC(text);
	fprintf(out, "%s%s", before, text);
	return NULL;
}

static json_t *cell_value(const struct op_cell *cell)
{
	if (cell->kind == OP_CELL_TEXT)
		return json_string(cell->text);
	return cell->kind == OP_CELL_COUNT ? json_integer((json_int_t)cell->count)
					   : json_real(cell->percent);
}

struct op_error *op_json_write_row(FILE *out, const struct op_cells *cells, size_t row_number)
{
	json_auto_t *row = json_object();

	for (size_t i = 0; i < cells->count; i++)
		OP_TRY_ALLOC(
			!json_object_set_new(row, cells->at[i].name, cell_value(&cells->at[i])));
	return op_json_write_value(out, row_number ? ",\n  " : "\n  ", OP_TAKE(row));
}

static struct op_error *write_row(struct op_page *page, const struct op_cells *cells,
				  size_t row_number)
{
	return op_json_write_row(page->out, cells, row_number);
}

json_t *op_json_quality(struct op_page *page)
{
	const struct op_assessment *figures = page->assessment;
	json_auto_t *notes = json_array();

	op_vec_each(note, &figures->notes) {
		if (json_array_append_new(notes, json_string(op_page_text(page, *note))))
			return NULL;
	}
	return json_pack(
		"{sI sI sI sI sI sI sI sI sI so sO}", "samples", (json_int_t)figures->samples,
		"named", (json_int_t)figures->named, "session_samples",
		(json_int_t)figures->session_samples, "lost", (json_int_t)figures->lost,
		"bad_jit_records", (json_int_t)figures->bad_jit_records, "stacks",
		(json_int_t)figures->stacks, "whole", (json_int_t)figures->whole, "inferred",
		(json_int_t)figures->inferred, "wall_ns", (json_int_t)figures->wall_ns, "cpu_ns",
		figures->has_cpu_time ? json_integer((json_int_t)figures->cpu_ns) : json_null(),
		"notes", notes);
}

static json_t *runs_of(struct op_page *page)
{
	json_auto_t *runs = json_array();

	op_vec_each(run, &page->profile->session->runs) {
		json_t *entry = json_pack(
			"{ss ss sI sI so sb}", "subject", op_page_subject(page, run), "host",
			op_page_text(page, run->host), "started_ns_since_1970",
			(json_int_t)run->start_since_1970, "wall_ns", (json_int_t)run->wall_ns,
			"exit_status",
			run->has_exit_status ? json_integer(run->exit_status) : json_null(),
			"finished", run->finished);

		if (json_array_append_new(runs, entry))
			return NULL;
	}
	return OP_TAKE(runs);
}

static json_t *events_of(struct op_page *page)
{
	json_auto_t *events = json_array();

	op_vec_each(event, &page->profile->session->events) {
		if (json_array_append_new(events, json_pack("{ss ss}", "name",
							    op_page_text(page, event->name), "unit",
							    op_page_text(page, event->unit))))
			return NULL;
	}
	return OP_TAKE(events);
}

static struct op_error *write_part(struct op_page *page, const char *name, enum op_table_part part)
{
	fprintf(page->out, ",\n \"%s\": [", name);
	OP_TRY(op_cells_each(page, part, write_row));
	fputs("\n ]", page->out);
	return NULL;
}

static struct op_error *write_json(struct op_page *page)
{
	OP_TRY(op_json_write_value(page->out, "{\n \"quality\": ", op_json_quality(page)));
	OP_TRY(op_json_write_value(page->out, ",\n \"runs\": ", runs_of(page)));
	OP_TRY(op_json_write_value(page->out, ",\n \"events\": ", events_of(page)));
	if (page->shown.callees || page->shown.callers)
		OP_TRY(op_json_write_value(page->out, ",\n \"tree_threshold\": ",
					   json_real(page->profile->query->tree_threshold)));
	if (page->shown.rows)
		OP_TRY(write_part(page, "rows", OP_PART_ROWS));
	if (page->shown.callees)
		OP_TRY(write_part(page, "callees", OP_PART_CALLEES));
	if (page->shown.callers)
		OP_TRY(write_part(page, "callers", OP_PART_CALLERS));
	fputs("\n}\n", page->out);
	return op_page_check(page);
}

const struct op_format op_json_format = { "json", true, write_json };
