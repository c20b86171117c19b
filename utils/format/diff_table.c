/* A diff as CSV and as JSON. */
#include <math.h>

#include "utils/format/cells.h"
#include "utils/format/diff_page.h"
#include "utils/format/json.h"

static uint64_t whole_mean(const struct op_diff *diff, const struct op_change *change,
			   enum op_side side)
{
	return (uint64_t)llround(op_diff_mean(diff, change, side));
}

static struct op_cells cells_of(const struct op_diff *diff, const struct op_change *change,
				const char *symbol, const char *image)
{
	double base = op_diff_mean(diff, &diff->experiment.whole, OP_BEFORE);
	double share = base > 0 ? 100 * op_change_amount(change, &diff->experiment) / base : 0;
	const struct op_cell all[] = {
		{ "symbol", OP_CELL_TEXT, .text = symbol },
		{ "before", OP_CELL_COUNT, .count = whole_mean(diff, change, OP_BEFORE) },
		{ "after", OP_CELL_COUNT, .count = whole_mean(diff, change, OP_AFTER) },
		{ "significant", OP_CELL_TEXT, .text = op_verdict_name(change->verdict) },
		{ "percent_of_whole", OP_CELL_PERCENT, .percent = share },
		{ "before_samples", OP_CELL_COUNT, .count = change->of[OP_BEFORE].samples },
		{ "after_samples", OP_CELL_COUNT, .count = change->of[OP_AFTER].samples },
		{ "image", OP_CELL_TEXT, .text = image },
	};
	struct op_cells cells = { .count = OP_COUNT_OF(all) };

	memcpy(cells.at, all, sizeof(all));
	return cells;
}

static struct op_cells row_cells(struct op_diff_page *page, const struct op_diff_row *row)
{
	return cells_of(page->diff, op_diff_ranked(page->diff, row),
			op_diff_page_name(page, row->function),
			op_diff_page_image(page, row->function));
}

static struct op_error *write_csv(struct op_diff_page *page)
{
	struct op_cells cells = cells_of(page->diff, &page->diff->experiment.whole, "", "");

	op_csv_write_names(page->out, &cells);
	op_vec_each(row, &page->diff->rows) {
		cells = row_cells(page, row);
		op_csv_write_row(page->out, &cells);
	}
	return NULL;
}

static json_t *mean_or_null(const struct op_diff *diff, const struct op_change *change,
			    enum op_side side, bool is_known)
{
	return is_known ? json_integer((json_int_t)whole_mean(diff, change, side)) : json_null();
}

static json_t *side_of(struct op_diff_page *page, enum op_side side)
{
	const struct op_diff *diff = page->diff;
	struct op_page *own = &page->sides[side];

	return json_pack("{ss sI so so so so}", "session",
			 op_page_text(own, own->profile->session->path), "runs",
			 (json_int_t)diff->experiment.runs[side], "wall_ns",
			 mean_or_null(diff, &diff->wall, side, diff->has_wall_time), "cpu_ns",
			 mean_or_null(diff, &diff->cpu, side, diff->has_cpu_time), "weight",
			 mean_or_null(diff, &diff->experiment.whole, side, true), "quality",
			 op_json_quality(own));
}

static json_t *summary_of(struct op_diff_page *page)
{
	const struct op_diff *diff = page->diff;
	json_auto_t *notes = json_array();

	op_vec_each(note, &diff->notes) {
		if (json_array_append_new(notes, json_string(op_page_text(page->sides, *note))))
			return NULL;
	}
	return json_pack("{ss ss ss ss sf sO}", "event",
			 op_page_text(page->sides, diff->events[OP_AFTER]->name), "unit",
			 op_page_text(page->sides, diff->events[OP_AFTER]->unit), "cost",
			 diff->request.by_total ? "total" : "self", "significant",
			 op_verdict_name(diff->experiment.whole.verdict), "drift",
			 exp(diff->experiment.drift.log), "notes", notes);
}

static struct op_error *write_json(struct op_diff_page *page)
{
	OP_TRY(op_json_write_value(page->out, "{\n \"summary\": ", summary_of(page)));
	OP_TRY(op_json_write_value(page->out, ",\n \"before\": ", side_of(page, OP_BEFORE)));
	OP_TRY(op_json_write_value(page->out, ",\n \"after\": ", side_of(page, OP_AFTER)));
	fputs(",\n \"rows\": [", page->out);
	for (size_t i = 0; i < page->diff->rows.count; i++) {
		struct op_cells cells = row_cells(page, &page->diff->rows.at[i]);

		OP_TRY(op_json_write_row(page->out, &cells, i));
	}
	fputs("\n ]\n}\n", page->out);
	return NULL;
}

const struct op_diff_format op_diff_csv_format = { { "csv", true }, .write = write_csv };
const struct op_diff_format op_diff_json_format = { { "json", true }, .write = write_json };
