#include <inttypes.h>

#include "utils/oprofile/layout.h"
#include "utils/oprofile/names.h"

enum {
	TITLE_WIDTH = 17
};

struct program {
	const struct op_grid_row *at; /* its images */
	size_t count;
	uint64_t rank; /* its samples in the first column */
};

struct summary {
	struct op_page *page;
	const struct op_layout *layout;
	const struct op_columns *columns;
	op_grid_row_vec rows;
	OP_VEC(struct program) programs;
	OP_VEC(const char *) titles; /* by column */
	OP_VEC(uint64_t) sums;	     /* by column, of the program being written */
};

static void summary_free(struct summary *summary)
{
	op_vec_free(&summary->rows);
	op_vec_free(&summary->programs);
	op_vec_free(&summary->titles);
	op_vec_free(&summary->sums);
}

static void write_titles(const struct summary *summary, const char *indent)
{
	FILE *out = summary->page->out;

	if (summary->layout->omits_headers)
		return;
	fputs(indent, out);
	op_vec_each(title, &summary->titles) {
		if (strlen(*title) > TITLE_WIDTH)
			fprintf(out, "%.*s...|", TITLE_WIDTH - 3, *title);
		else
			fprintf(out, "%*s|", TITLE_WIDTH, *title);
	}
	fprintf(out, "\n%s", indent);
	for (size_t i = 0; i < summary->titles.count; i++)
		fputs("  samples|      %|", out);
	fprintf(out, "\n%s", indent);
	for (size_t i = 0; i < summary->titles.count; i++)
		fputs("------------------", out);
	fputc('\n', out);
}

static void write_count(const struct summary *summary, uint64_t samples, uint64_t whole)
{
	/* With many columns, nearly all are empty. */
	if (samples)
		fprintf(summary->page->out, "%9" PRIu64 " %s ", samples,
			op_oprofile_percent(samples, whole).text);
	else
		fputs("        0       0 ", summary->page->out);
}

static void write_name(const struct summary *summary, const struct op_grid_file *file)
{
	fprintf(summary->page->out, "%s\n",
		op_page_text(summary->page,
			     summary->layout->order.by_path ? file->path : file->name));
}

static void write_images(const struct summary *summary, const struct program *program)
{
	write_titles(summary, "\t");
	op_vec_each(row, program) {
		fputc('\t', summary->page->out);
		for (uint32_t column = 0; column < summary->sums.count; column++)
			write_count(summary, op_grid_counts_in(row->entry->counts, column),
				    summary->layout->has_global_shares
					    ? summary->columns->all.at[column].samples
					    : summary->sums.at[column]);
		write_name(summary, &row->entry->image);
	}
}

static struct op_error *write_program(struct summary *summary, const struct program *program)
{
	const struct op_column *columns = summary->columns->all.at;
	bool is_shown = false;

	summary->sums.count = 0;
	OP_TRY(op_vec_extend(&summary->sums, summary->columns->all.count));
	op_vec_each(row, program)
		op_vec_each(count, &row->entry->counts)
			summary->sums.at[count->column] += count->samples;
	for (size_t i = 0; i < summary->sums.count; i++)
		is_shown |= op_percent(summary->sums.at[i], columns[i].samples) >=
			    summary->page->profile->query->row_threshold;
	if (!is_shown)
		return NULL;
	for (size_t i = 0; i < summary->sums.count; i++)
		write_count(summary, summary->sums.at[i], columns[i].samples);
	write_name(summary, &program->at->entry->program);
	if (program->count > 1 || !op_grid_entry_is_in_program(program->at->entry))
		write_images(summary, program);
	return NULL;
}

static int compare_programs(const void *left, const void *right, void *reverse)
{
	const struct program *a = left, *b = right;
	int order = OP_COMPARE(b->rank, a->rank);

	return (*(const bool *)reverse ? -order : order) ?: OP_COMPARE(a->at, b->at);
}

static struct op_error *find_programs(struct summary *summary)
{
	struct op_grid_order order = {
		{ OP_KEY_PROGRAM }, 1, summary->layout->order.reverse, true
	};

	OP_TRY(op_grid_choose_rows(&summary->page->profile->grid, 0, &summary->rows));
	op_grid_sort_rows(&summary->rows, order);
	op_vec_each(row, &summary->rows) {
		if (row == summary->rows.at ||
		    row[-1].entry->program.path != row->entry->program.path)
			OP_TRY(op_vec_push(&summary->programs, (struct program){ row }));
		op_vec_last(&summary->programs)->count++;
		op_vec_last(&summary->programs)->rank += op_grid_counts_in(row->entry->counts, 0);
	}
	if (summary->programs.count > 1)
		qsort_r(summary->programs.at, summary->programs.count, sizeof(struct program),
			compare_programs, &order.reverse);
	return NULL;
}

struct op_error *op_layout_write_summary(struct op_page *page, const struct op_layout *layout)
{
	OP_AUTO_CLEAR(summary_free)
	struct summary summary = { page, layout, &page->profile->grid.columns };
	unsigned axes = op_columns_axes(summary.columns);

	op_vec_each(column, &summary.columns->all)
		OP_TRY(op_vec_push(&summary.titles, op_layout_column_name(page, column, axes)));
	OP_TRY(find_programs(&summary));
	write_titles(&summary, "");
	op_vec_each(program, &summary.programs)
		OP_TRY(write_program(&summary, program));
	return op_page_check(page);
}
