#include "utils/format/text_regions.h"

#include <inttypes.h>

/* In the largest unit that leaves it at 1 or more. */
static void print_duration(FILE *out, uint64_t ns)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	double amount = (double)ns;
	size_t unit = 0;

	for (; amount >= 1000 && unit + 1 < OP_COUNT_OF(units); unit++)
		amount /= 1000;
	fprintf(out, " %7.*f %-2s", unit ? 2 : 0, amount, units[unit]);
}

static void print_row(struct op_page *page, const struct op_region_row *row)
{
	const uint64_t durations[] = { row->total_ns, op_region_mean(row), row->median_ns,
				       row->p99_ns, row->max_ns };
	bool has_durations = row->count && !op_region_kind_is_instant(row->kind);

	fprintf(page->out, "%9" PRIu64, row->count);
	for (size_t i = 0; i < OP_COUNT_OF(durations); i++) {
		if (has_durations)
			print_duration(page->out, durations[i]);
		else
			fprintf(page->out, " %10s", "-");
	}
	fprintf(page->out, " %8" PRIu64 "  %-7s  %s", row->samples, op_region_kind_name(row->kind),
		op_page_text(page, row->name));
	if (row->unended)
		fprintf(page->out, "  (%" PRIu64 " never ended)", row->unended);
	if (row->unbegun)
		fprintf(page->out, "  (%" PRIu64 " ended with no begin)", row->unbegun);
	fputc('\n', page->out);
}

struct op_error *op_text_write_regions(struct op_page *page)
{
	if (page->profile->regions.rows.count)
		fprintf(page->out, "\n%9s %10s %10s %10s %10s %10s %8s  %-7s  name\n", "count",
			"total", "mean", "median", "99%", "max", "samples", "kind");
	op_vec_each(row, &page->profile->regions.rows)
		print_row(page, row);
	return op_page_check(page);
}
