#include "utils/oprofile/count_layouts.h"

#include <inttypes.h>
#include <sys/param.h>

#include "libop/base/clock.h"
#include "utils/text.h"

enum {
	AFTER_NAME = 9,
	PART_WIDTH = 10,
	COUNT_WIDTH = 25
};

/* In tenths, unless the interval is whole seconds. */
static void print_timestamp(FILE *out, const char *label, uint64_t interval)
{
	uint64_t now = op_clock_read(CLOCK_REALTIME);

	if (interval % OP_SECOND)
		fprintf(out, "\n%s%.1f", label, op_ns_seconds(now));
	else if (interval)
		fprintf(out, "\n%s%" PRIu64, label, now / OP_SECOND);
}

static bool is_split(const struct op_count_request *request)
{
	return request->per_cpu || request->per_thread;
}

static uint32_t number_of(const struct op_count_part *part)
{
	return part->cpu == OP_NONE ? part->tid : part->cpu;
}

static void print_share(FILE *out, const struct op_total *total)
{
	if (op_total_accuracy(total) == OP_COUNT_MISSED)
		fputs("Event not counted\n", out);
	else
		fprintf(out, "%.2f\n", op_total_percent(total));
}

static struct op_error *write_brief(struct op_count_page *page, const struct op_count_round *round)
{
	const struct op_count_request *request = round->counters->request;

	print_timestamp(page->out, "timestamp,", request->interval);
	fputc('\n', page->out);
	for (size_t i = 0; i < round->counters->totals.count; i++) {
		struct op_count_row row = op_count_row_at(round, i);

		if (is_split(request))
			fprintf(page->out, "%u,", number_of(row.part));
		fprintf(page->out, "%s,%" PRIu64 ",", row.event->typed, op_total_count(row.total));
		print_share(page->out, row.total);
	}
	return NULL;
}

static void print_length(FILE *out, uint64_t ns)
{
	uint64_t seconds = ns / OP_SECOND, minutes = seconds / 60;

	fputs("Events were actively counted for ", out);
	if (minutes)
		fprintf(out, "%" PRIu64 " minute%s and %" PRIu64 " seconds.\n", minutes,
			minutes > 1 ? "s" : "", seconds % 60);
	else if (seconds)
		fprintf(out, "%.1f seconds.\n", op_ns_seconds(ns));
	else
		fprintf(out, "%" PRIu64 " nanoseconds.\n", ns);
}

/* NULL when memory runs out. */
static const char *subject_of(const struct op_count_request *request, struct op_pool *pool)
{
	if (request->command)
		return op_text_escape(pool, request->command[0], "");
	if (request->cpus.count)
		return "the specified CPU(s)";
	if (request->tids.count)
		return "the specified thread(s)";
	return request->pids.count ? "the specified process(es)" : "the whole system";
}

static struct op_error *print_title(struct op_count_page *page, const struct op_count_round *round)
{
	const struct op_count_request *request = round->counters->request;
	const char *subject = subject_of(request, &page->text);
	uint64_t longest_ns = 0;
	bool is_scaled = false;

	OP_TRY_ALLOC(subject);
	op_vec_each(total, &round->counters->totals) {
		is_scaled |= op_total_accuracy(total) != OP_COUNT_EXACT;
		longest_ns = MAX(longest_ns, total->raw.enabled_ns);
	}
	print_timestamp(page->out, "Current time (seconds since epoch): ", request->interval);
	fputc('\n', page->out);
	/* Tasks are counted only while they run. */
	if (!request->interval)
		print_length(page->out,
			     request->scope == OP_SCOPE_SYSTEM ? round->times.end : longest_ns);
	fprintf(page->out, "Event counts (%s) for %s:\n", is_scaled ? "scaled" : "actual", subject);
	return NULL;
}

static struct op_error *write_long(struct op_count_page *page, const struct op_count_round *round)
{
	const struct op_count_request *request = round->counters->request;
	int name_width = 0;

	op_vec_each(event, &request->events)
		name_width = MAX(name_width, (int)strlen(event->typed) + AFTER_NAME);
	OP_TRY(print_title(page, round));
	fprintf(page->out, "\t%-*s", name_width, "Event");
	if (is_split(request))
		fprintf(page->out, "%-*s", PART_WIDTH, request->per_cpu ? "CPU" : "Task ID");
	fprintf(page->out, "%-*s%% time counted\n", COUNT_WIDTH, "Count");

	for (size_t i = 0; i < round->counters->totals.count; i++) {
		struct op_count_row row = op_count_row_at(round, i);

		fprintf(page->out, "\t%-*s", name_width, row.event->typed);
		if (is_split(request))
			fprintf(page->out, "%-*u", PART_WIDTH, number_of(row.part));
		fprintf(page->out, "%-*s", COUNT_WIDTH,
			op_count_grouped(op_total_count(row.total)).text);
		print_share(page->out, row.total);
	}
	return NULL;
}

const struct op_count_layout op_ocount_long_layout = { .write = write_long };
const struct op_count_layout op_ocount_brief_layout = { .write = write_brief };
