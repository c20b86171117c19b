/* The page of a diff. */
#include <inttypes.h>
#include <math.h>

#include "libop/image/demangle.h"
#include "utils/format/diff_page.h"
#include "utils/format/html/document.h"
#include "utils/format/html/rows.h"

/* The root's function comes before the diff's. */
static uint32_t page_function(uint32_t function)
{
	return function + 1;
}

static const char *short_name(struct op_diff_page *page, uint32_t function)
{
	OP_AUTO_FREE char *name =
		op_demangle(page->diff->matching.all.at[function].symbol, OP_NAME_SHORT);

	return op_page_text(page->sides, name);
}

static uint64_t mean_of(const struct op_diff *diff, const struct op_diff_row *row,
			enum op_side side)
{
	return (uint64_t)llround(op_diff_mean(diff, op_diff_ranked(diff, row), side));
}

static void add_tree(struct op_html_columns *columns, struct op_diff_page *page)
{
	const struct op_diff *diff = page->diff;

	op_html_add_root(columns);
	/* Colours show change here, so the kind of code is not needed. */
	for (uint32_t i = 0; i < diff->matching.all.count; i++)
		op_html_add_function(
			columns,
			&(struct op_html_function){ short_name(page, i), op_diff_page_name(page, i),
						    op_diff_page_image(page, i), OP_CODE_UNKNOWN });
	for (size_t i = 1; i < diff->tree.count; i++)
		op_html_add_node(columns, diff->tree.at[i].parent,
				 page_function(diff->tree.at[i].function));
}

static void add_costs(struct op_html_columns *columns, struct op_diff_page *page)
{
	const struct op_diff *diff = page->diff;
	uint32_t event = op_html_add_event(columns, page->sides, diff->events[OP_AFTER]);

	for (enum op_side side = 0; side < OP_SIDES; side++) {
		op_html_put_number(columns, OP_HTML_side_runs, diff->experiment.runs[side]);
		for (uint32_t node = 0; node < diff->tree.count; node++) {
			if (!diff->tree.at[node].self[side].samples)
				continue;
			op_html_add_sample(columns, node, event, diff->tree.at[node].self[side]);
			op_html_put_number(columns, OP_HTML_sample_side, side);
		}
	}
}

static void add_changes(struct op_html_columns *columns, const struct op_diff *diff)
{
	op_vec_each(row, &diff->rows) {
		op_html_put_number(columns, OP_HTML_change_function, page_function(row->function));
		op_html_put_number(columns, OP_HTML_change_before, mean_of(diff, row, OP_BEFORE));
		op_html_put_number(columns, OP_HTML_change_after, mean_of(diff, row, OP_AFTER));
		op_html_put_text(columns, OP_HTML_change_verdict,
				 op_verdict_name(op_diff_ranked(diff, row)->verdict));
	}
}

static const char *subject_of(struct op_page *side)
{
	return op_page_subject(side, side->profile->session->runs.at);
}

static void write_header(struct op_diff_page *page)
{
	const struct op_diff *diff = page->diff;
	const char *before = subject_of(&page->sides[OP_BEFORE]);
	const char *after = subject_of(&page->sides[OP_AFTER]);

	op_html_begin_header(page->out,
			     strcmp(before, after) != 0
				     ? op_page_printf(page->sides, "%s vs. %s", before, after)
				     : after);
	for (enum op_side side = 0; side < OP_SIDES; side++) {
		size_t runs = diff->experiment.runs[side];

		op_html_write_quality(page->out, &page->sides[side],
				      op_page_printf(page->sides, "%s, %zu run%s of %s",
						     op_side_name(side), runs, runs == 1 ? "" : "s",
						     diff->events[side]->name));
	}
	op_vec_each(note, &diff->notes)
		op_html_write_note(page->out, op_page_text(page->sides, *note));
}

static void write_rows(struct op_diff_page *page)
{
	const struct op_diff *diff = page->diff;

	fputs("<tr><th class=\"number\">Before</th><th class=\"number\">After</th>"
	      "<th class=\"verdict\">Significant</th><th>Function</th>"
	      "<th class=\"image\">Image</th></tr>\n",
	      page->out);
	for (size_t i = 0; i < diff->rows.count && i < OP_HTML_MOST_ROWS; i++) {
		const struct op_diff_row *row = &diff->rows.at[i];

		fprintf(page->out,
			"<tr><td class=\"number\">%" PRIu64 "</td><td class=\"number\">%" PRIu64
			"</td><td>%s</td>",
			mean_of(diff, row, OP_BEFORE), mean_of(diff, row, OP_AFTER),
			op_verdict_name(op_diff_ranked(diff, row)->verdict));
		op_html_end_row(page->out, short_name(page, row->function),
				op_diff_page_image(page, row->function));
	}
	if (diff->rows.count > OP_HTML_MOST_ROWS)
		fprintf(page->out,
			"<tr><td colspan=\"3\"></td><td>[%zu more functions]</td></tr>\n",
			diff->rows.count - OP_HTML_MOST_ROWS);
}

static struct op_error *write_comparison(struct op_diff_page *page)
{
	OP_AUTO_CLEAR(op_html_columns_free) struct op_html_columns columns = { 0 };

	/* A table for people has no room for whole paths, and a page that is mailed no need. */
	for (enum op_side side = 0; side < OP_SIDES; side++)
		page->sides[side].shown.full_names = false;
	add_tree(&columns, page);
	add_costs(&columns, page);
	add_changes(&columns, page->diff);

	write_header(page);
	op_html_begin_table(page->out, page->diff->request.by_total
					       ? "Functions, with all that they call"
					       : "Functions, by their own cost");
	write_rows(page);
	return op_html_end(page->out, &columns);
}

const struct op_diff_format op_diff_html_format = {
	{ .name = "html",
	  .for_machines = true,
	  .file_names = { "*.html", "*.htm" },
	  .not_for_terminals = true },
	.needs_stacks = true,
	.write = write_comparison,
};
