#include <sys/param.h>

#include "libop/base/clock.h"
#include "utils/format/counts.h"
#include "utils/text.h"

/* What is said of an event when another was counted beside it. */
static const struct ratio {
	const char *event, *base;
	double factor;
	const char *unit;
} ratios[] = {
	{ "cycles", "task-clock", 1, " GHz" },
	{ "instructions", "cycles", 1, " a cycle" },
	{ "stalled-cycles-frontend", "cycles", 100, "% of cycles" },
	{ "stalled-cycles-backend", "cycles", 100, "% of cycles" },
	{ "branch-misses", "branches", 100, "% of branches" },
	{ "cache-misses", "cache-references", 100, "% of references" },
	{ "L1-dcache-load-misses", "L1-dcache-loads", 100, "% of loads" },
	{ "LLC-load-misses", "LLC-loads", 100, "% of loads" },
	{ "dTLB-load-misses", "dTLB-loads", 100, "% of loads" },
};

/* Of the same part as the row at `index`; 0 if that event was not counted. */
static uint64_t count_beside(const struct op_count_round *round, size_t index, const char *name)
{
	size_t events = round->counters->request->events.count;

	for (size_t i = 0; i < events; i++) {
		struct op_count_row row = op_count_row_at(round, index - index % events + i);

		if (!strcmp(row.event->name, name))
			return op_total_count(row.total);
	}
	return 0;
}

static void print_remark(FILE *out, const struct op_count_round *round, size_t index)
{
	struct op_count_row row = op_count_row_at(round, index);
	double count = (double)op_total_count(row.total);
	double wall_ns = (double)MAX(round->times.end - round->times.start, 1);

	for (const struct ratio *ratio = ratios; ratio < ratios + OP_COUNT_OF(ratios); ratio++) {
		uint64_t base = strcmp(row.event->name, ratio->event)
					? 0
					: count_beside(round, index, ratio->base);

		if (base) {
			fprintf(out, "%13.2f%s", ratio->factor * count / (double)base, ratio->unit);
			return;
		}
	}
	if (op_event_is_clock(row.event))
		fprintf(out, "%13.2f CPUs", count / wall_ns);
	else
		fprintf(out, "%13s a second",
			op_count_grouped((uint64_t)(count * (double)OP_SECOND / wall_ns + 0.5))
				.text);
}

static struct op_count_text amount_of(struct op_count_row row)
{
	enum op_accuracy accuracy = op_total_accuracy(row.total);
	uint64_t count = op_total_count(row.total);
	struct op_count_text amount = { "not counted" };

	if (op_event_is_clock(row.event))
		snprintf(amount.text, sizeof(amount.text), "%.24s.%02u ms",
			 op_count_grouped(count / OP_MILLISECOND).text,
			 (unsigned)(count % OP_MILLISECOND / (10 * OP_MICROSECOND)));
	else if (accuracy != OP_COUNT_MISSED)
		snprintf(amount.text, sizeof(amount.text), "%s%.26s",
			 accuracy == OP_COUNT_ESTIMATED ? "~" : "", op_count_grouped(count).text);
	return amount;
}

static void print_heading(FILE *out, const struct op_count_request *request)
{
	fprintf(out, "\n%s%s%s%18s  event\n", request->interval ? "  seconds" : "",
		request->per_thread ? "      tid  thread         " : "",
		request->per_cpu ? "  cpu" : "", "count");
}

static struct op_error *print_row(struct op_count_page *page, const struct op_count_round *round,
				  size_t index, int name_width)
{
	struct op_count_row row = op_count_row_at(round, index);
	enum op_accuracy accuracy = op_total_accuracy(row.total);

	if (round->counters->request->interval)
		fprintf(page->out, "%9.3f", op_ns_seconds(round->times.end));
	if (row.part->tid != OP_NONE) {
		const char *name = op_text_escape(&page->text, row.part->thread_name, "");

		OP_TRY_ALLOC(name);
		fprintf(page->out, "%9u  %s%*s", row.part->tid, name,
			MAX(15 - (int)op_text_width(name), 0), "");
	}
	if (row.part->cpu != OP_NONE)
		fprintf(page->out, "%5u", row.part->cpu);
	fprintf(page->out, "%18s  %-*s ", amount_of(row).text, name_width, row.event->name);
	if (accuracy == OP_COUNT_MISSED)
		fputs(" no counter was free", page->out);
	else
		print_remark(page->out, round, index);
	if (accuracy == OP_COUNT_ESTIMATED)
		fprintf(page->out, "  (estimate from %.1f%% of the time)",
			op_total_percent(row.total));
	fputc('\n', page->out);
	return NULL;
}

static void print_footer(const struct op_count_page *page, const struct op_count_round *round)
{
	fprintf(page->out, "\n%.3f s wall", op_ns_seconds(round->times.end));
	if (round->has_cpu_time)
		fprintf(page->out, ", %.3f s user, %.3f s system",
			op_ns_seconds(round->used.user_ns), op_ns_seconds(round->used.system_ns));
	if (round->fatal_signal)
		fprintf(page->out, " (the command ended by signal: %s)",
			strsignal(round->fatal_signal));
	fputc('\n', page->out);
	op_vec_each(note, &page->notes)
		fprintf(page->out, "note: %s\n", *note);
}

static struct op_error *write_text(struct op_count_page *page, const struct op_count_round *round)
{
	const struct op_count_request *request = round->counters->request;
	int name_width = 0;

	op_vec_each(event, &request->events)
		name_width = MAX(name_width, (int)strlen(event->name));
	if (!round->number)
		print_heading(page->out, request);
	for (size_t i = 0; i < round->counters->totals.count; i++)
		OP_TRY(print_row(page, round, i, name_width));
	if (round->is_last)
		print_footer(page, round);
	return NULL;
}

const struct op_count_layout op_count_text_layout = { true, true, write_text };
