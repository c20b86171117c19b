#include "utils/format/counts.h"

#include <inttypes.h>

#include "utils/format/cells.h"
#include "utils/text.h"

struct op_count_row op_count_row_at(const struct op_count_round *round, size_t index)
{
	const struct op_counters *counters = round->counters;
	const op_event_spec_vec *events = &counters->request->events;

	return (struct op_count_row){ &counters->parts.at[index / events->count],
				      &events->at[index % events->count],
				      &counters->totals.at[index] };
}

struct op_count_text op_count_grouped(uint64_t count)
{
	struct op_count_text grouped = { "" };
	char digits[24], *end = grouped.text;
	int length = snprintf(digits, sizeof(digits), "%" PRIu64, count);

	for (int i = 0; i < length; i++) {
		if (i && (length - i) % 3 == 0)
			*end++ = ',';
		*end++ = digits[i];
	}
	return grouped;
}

static const char *modes_of(const struct op_event_spec *event, bool kernel_refused)
{
	if (op_event_is_clock(event))
		return "all";
	if (!event->user)
		return "kernel";
	return event->kernel == OP_KERNEL_EXCLUDED || kernel_refused ? "user" : "all";
}

static struct op_error *fill_cells(struct op_count_page *page, const struct op_count_round *round,
				   size_t index, struct op_cells *cells)
{
	static const char *const accuracies[] = { [OP_COUNT_EXACT] = "exact",
						  [OP_COUNT_ESTIMATED] = "estimate",
						  [OP_COUNT_MISSED] = "not counted" };
	struct op_count_row row = op_count_row_at(round, index);

	cells->count = 0;
	if (round->counters->request->interval) {
		op_cells_add_count(cells, "start_ns", round->times.start);
		op_cells_add_count(cells, "end_ns", round->times.end);
	}
	if (row.part->tid != OP_NONE) {
		const char *name = op_text_escape(&page->text, row.part->thread_name, "");

		OP_TRY_ALLOC(name);
		op_cells_add_count(cells, "tid", row.part->tid);
		op_cells_add_text(cells, "thread", name);
	}
	if (row.part->cpu != OP_NONE)
		op_cells_add_count(cells, "cpu", row.part->cpu);
	op_cells_add_text(cells, "event", row.event->name);
	op_cells_add_count(cells, "count", op_total_count(row.total));
	op_cells_add_text(cells, "unit",
			  op_event_is_clock(row.event) ? OP_UNIT_NANOSECONDS : "events");
	op_cells_add_text(cells, "modes", modes_of(row.event, round->counters->kernel_refused));
	op_cells_add_text(cells, "accuracy", accuracies[op_total_accuracy(row.total)]);
	op_cells_add_percent(cells, "percent_counted", op_total_percent(row.total));
	op_cells_add_count(cells, "raw_count", row.total->raw.count);
	return NULL;
}

static struct op_error *write_csv(struct op_count_page *page, const struct op_count_round *round)
{
	struct op_cells cells;

	for (size_t i = 0; i < round->counters->totals.count; i++) {
		OP_TRY(fill_cells(page, round, i, &cells));
		if (!round->number && !i)
			op_csv_write_names(page->out, &cells);
		op_csv_write_row(page->out, &cells);
	}
	return NULL;
}

static struct op_error *write_json(struct op_count_page *page, const struct op_count_round *round)
{
	struct op_cells cells;

	if (!round->number)
		fputs("{\n \"rows\": [", page->out);
	for (size_t i = 0; i < round->counters->totals.count; i++) {
		OP_TRY(fill_cells(page, round, i, &cells));
		OP_TRY(op_json_write_row(page->out, &cells, round->number + i));
	}
	if (!round->is_last)
		return NULL;
	fprintf(page->out, "\n ],\n \"wall_ns\": %" PRIu64, round->times.end);
	if (round->has_cpu_time)
		fprintf(page->out, ",\n \"user_ns\": %" PRIu64 ",\n \"system_ns\": %" PRIu64,
			round->used.user_ns, round->used.system_ns);
	fputs("\n}\n", page->out);
	return NULL;
}

const struct op_count_layout op_count_csv_layout = { .write = write_csv };
const struct op_count_layout op_count_json_layout = { .write = write_json };
