/* A diff for people: the times, the functions, and what to make of them. */
#include <math.h>
#include <sys/param.h>

#include "libop/base/clock.h"
#include "libop/image/demangle.h"
#include "utils/format/diff_page.h"
#include "utils/text.h"

enum {
	AMOUNT_WIDTH = 10,
	GROWTH_WIDTH = 8,
	NUMBERS_WIDTH = 3 * AMOUNT_WIDTH + GROWTH_WIDTH + 3,
	GAP = 2,
	LEAST_NAME_WIDTH = 24,
	LEAST_ROWS = 10,
};

/* How the amounts of a table are written. */
struct unit {
	double size;
	int decimals;
	const char *name;
};

struct shown_row {
	const struct op_diff_row *row;
	const char *name;
};
typedef OP_VEC(struct shown_row) shown_row_vec;

static struct unit time_unit(double largest_ns)
{
	return largest_ns >= 100.0 * (double)OP_SECOND
		       ? (struct unit){ (double)OP_SECOND, 1, " s" }
		       : (struct unit){ (double)OP_MILLISECOND, 0, " ms" };
}

static struct unit unit_of(const struct op_diff *diff, const struct op_change *whole, bool is_time)
{
	return is_time ? time_unit(fmax(op_diff_mean(diff, whole, OP_BEFORE),
					op_diff_mean(diff, whole, OP_AFTER)))
		       : (struct unit){ 1, 0, "" };
}

static void print_heading(const struct op_diff_page *page)
{
	fprintf(page->out, "\n%*s%*s%*s%*s", AMOUNT_WIDTH, "before", AMOUNT_WIDTH, "after",
		AMOUNT_WIDTH, "change", GROWTH_WIDTH + 3, "");
}

static void print_numbers(struct op_diff_page *page, const struct op_change *change,
			  struct unit unit, const char *mark)
{
	const struct op_diff *diff = page->diff;
	double growth = op_diff_growth(diff, change);
	int width = AMOUNT_WIDTH - 1 - (int)strlen(unit.name);

	for (enum op_side side = 0; side < OP_SIDES; side++)
		fprintf(page->out, " %*.*f%s", width, unit.decimals,
			op_diff_mean(diff, change, side) / unit.size, unit.name);
	fprintf(page->out, " %+*.*f%s", width, unit.decimals,
		op_change_amount(change, &diff->experiment) / unit.size, unit.name);
	if (isinf(growth) || growth <= -100)
		fprintf(page->out, "%*s", GROWTH_WIDTH, growth > 0 ? "new" : "gone");
	else
		fprintf(page->out, " %+*.*f%%", GROWTH_WIDTH - 2, growth < 999, growth);
	fprintf(page->out, " %s ", mark);
}

static void print_whole(struct op_diff_page *page, const struct op_change *change, struct unit unit,
			const char *label)
{
	const struct op_experiment *experiment = &page->diff->experiment;
	const char *opening = ", spread ";

	print_numbers(page, change, unit, " ");
	fputs(label, page->out);
	for (enum op_side side = 0; side < OP_SIDES; side++) {
		double mean = op_diff_mean(page->diff, change, side);
		double variance = op_series_variance(&change->of[side], experiment->runs[side]);

		if (experiment->runs[side] > 1 && mean > 0)
			fprintf(page->out, "%s%.1f%%", OP_EXCHANGE(opening, " and "),
				100 * sqrt(variance) / mean);
	}
	fputc('\n', page->out);
}

static void print_wholes(struct op_diff_page *page, struct unit event_unit)
{
	const struct op_diff *diff = page->diff;
	const size_t *runs = diff->experiment.runs;

	print_heading(page);
	if (runs[OP_BEFORE] + runs[OP_AFTER] > 2)
		fprintf(page->out, "means of %zu and %zu runs\n", runs[OP_BEFORE], runs[OP_AFTER]);
	else
		fputs("one run each\n", page->out);
	if (diff->has_wall_time)
		print_whole(page, &diff->wall, unit_of(diff, &diff->wall, true), "wall time");
	if (diff->has_cpu_time)
		print_whole(page, &diff->cpu, unit_of(diff, &diff->cpu, true), "CPU time");
	print_whole(page, &diff->experiment.whole, event_unit,
		    op_page_printf(page->sides, "sampled %s", diff->events[OP_AFTER]->name));
}

static struct op_error *choose_rows(struct op_diff_page *page, shown_row_vec *shown)
{
	const struct op_diff *diff = page->diff;
	double least =
		op_diff_mean(diff, &diff->experiment.whole, OP_BEFORE) * page->threshold / 100;

	op_vec_each(row, &diff->rows) {
		const struct op_change *change = op_diff_ranked(diff, row);

		if (change->verdict == OP_SIGNIFICANT ||
		    (change->verdict == OP_WITHIN_NOISE && shown->count < LEAST_ROWS) ||
		    fabs(op_change_amount(change, &diff->experiment)) >= least)
			OP_TRY(op_vec_push(shown, (struct shown_row){ row }));
	}
	return NULL;
}

/* Short names, except where two would be the same. */
static struct op_error *name_rows(struct op_diff_page *page, shown_row_vec *shown)
{
	OP_AUTO_CLEAR(op_index_map_free) struct op_index_map first_named = { 0 };

	for (uint32_t i = 0; i < shown->count; i++) {
		uint32_t function = shown->at[i].row->function, *first;
		OP_AUTO_FREE char *name =
			op_demangle(page->diff->matching.all.at[function].symbol, OP_NAME_SHORT);

		OP_TRY_ALLOC(shown->at[i].name = op_pool_string(&page->sides->pool,
								op_page_text(page->sides, name)));
		OP_TRY(op_index_map_slot(&first_named, (uintptr_t)shown->at[i].name, i, &first));
		if (*first == i && !page->sides->shown.full_names)
			continue;
		shown->at[i].name = op_diff_page_name(page, function);
		shown->at[*first].name = op_diff_page_name(page, shown->at[*first].row->function);
	}
	return NULL;
}

static void print_rows(struct op_diff_page *page, const shown_row_vec *shown, struct unit unit)
{
	static const char *const marks[] = {
		[OP_TOO_FEW_SAMPLES] = "?", [OP_WITHIN_NOISE] = " ", [OP_SIGNIFICANT] = "*"
	};
	const struct op_diff *diff = page->diff;
	size_t width = page->sides->shown.full_names ? 0 : op_text_columns(page->out);
	size_t room = width ? MAX(width - MIN(width, NUMBERS_WIDTH), LEAST_NAME_WIDTH) : 0;
	size_t image_width = strlen("image");

	op_vec_each(entry, shown)
		image_width = MAX(image_width,
				  op_text_width(op_diff_page_image(page, entry->row->function)));
	image_width = room ? MIN(image_width, room / 3) : image_width;
	print_heading(page);
	fprintf(page->out, "%-*ssymbol (%s)\n", (int)image_width + GAP, "image",
		diff->request.by_total ? "total" : "self");
	op_vec_each(entry, shown) {
		const struct op_change *change = op_diff_ranked(diff, entry->row);

		print_numbers(page, change, unit, marks[change->verdict]);
		size_t used = op_text_print_fitted(
			page->out, op_diff_page_image(page, entry->row->function), image_width);
		fprintf(page->out, "%*s", (int)(image_width - MIN(used, image_width)) + GAP, "");
		op_text_print_fitted(page->out, entry->name, room ? room - image_width - GAP : 0);
		fputc('\n', page->out);
	}
	if (shown->count < diff->rows.count)
		fprintf(page->out, "%*s%zu more; '--threshold 0' shows them\n", NUMBERS_WIDTH, "",
			diff->rows.count - shown->count);
}

static bool may_be_the_machine(const struct op_experiment *experiment)
{
	return experiment->is_timed &&
	       experiment->runs[OP_BEFORE] + experiment->runs[OP_AFTER] == 2;
}

static const char *conclusion(struct op_diff_page *page)
{
	const struct op_diff *diff = page->diff;
	const struct op_change *whole = &diff->experiment.whole;
	size_t with[OP_SIGNIFICANT + 1] = { 0 };
	const char *text;

	op_vec_each(row, &diff->rows)
		with[op_diff_ranked(diff, row)->verdict]++;
	size_t compared = diff->rows.count - with[OP_TOO_FEW_SAMPLES];
	if (!compared)
		return "No function has enough samples to judge: record for longer, or with "
		       "--repeat.";
	if (with[OP_SIGNIFICANT])
		text = op_page_printf(
			page->sides, "* Changed beyond noise: %zu of %zu compared.%s",
			with[OP_SIGNIFICANT], compared,
			may_be_the_machine(&diff->experiment)
				? " On a shared machine, confirm it with 'record --repeat 5'."
				: "");
	else if (whole->verdict == OP_SIGNIFICANT)
		text = op_page_printf(page->sides,
				      "The whole changed by %+.1f%%, but no function stands out: "
				      "the speed of the machine or the amount of work may differ.",
				      op_diff_growth(diff, whole));
	else
		text = op_page_printf(page->sides, "No change beyond noise: %zu compared.",
				      compared);
	return with[OP_TOO_FEW_SAMPLES]
		       ? op_page_printf(page->sides, "%s ? Too few samples to tell.", text)
		       : text;
}

static struct op_error *write_text(struct op_diff_page *page)
{
	const struct op_diff *diff = page->diff;
	OP_AUTO_VEC shown_row_vec shown = { 0 };
	struct unit unit = unit_of(diff, &diff->experiment.whole,
				   !strcmp(diff->events[OP_AFTER]->unit, OP_UNIT_NANOSECONDS));

	OP_TRY(choose_rows(page, &shown));
	OP_TRY(name_rows(page, &shown));
	OP_TRY(op_diff_page_write_quality(page, page->out));
	print_wholes(page, unit);
	if (shown.count)
		print_rows(page, &shown, unit);
	fputc('\n', page->out);
	op_text_print_wrapped(page->out, conclusion(page), op_text_columns(page->out));
	return NULL;
}

const struct op_diff_format op_diff_text_format = { { "text" }, .write = write_text };
