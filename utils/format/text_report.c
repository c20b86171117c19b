#include <inttypes.h>
#include <sys/param.h>

#include "libop/base/clock.h"
#include "libop/base/file.h"
#include "utils/format/format.h"
#include "utils/format/text_regions.h"
#include "utils/text.h"

enum {
	PERCENT_WIDTH = 7,
	SAMPLES_WIDTH = 9,
	GAP = 2,
	LEAST_NAME_WIDTH = 12,
	DEEPEST_INDENT = 40,
	LEAST_SECTIONS = 20,
};

struct sheet {
	struct op_page *page;
	FILE *out;
	size_t width; /* 0 for no limit */
};

/* What is left for a name after `used` columns. */
static size_t room_after(const struct sheet *sheet, size_t used)
{
	if (!sheet->width || sheet->page->shown.full_names)
		return 0;
	return MAX(sheet->width - MIN(used, sheet->width), LEAST_NAME_WIDTH);
}

static void print_line(const struct sheet *sheet, const char *text)
{
	op_text_print_fitted(sheet->out, text, room_after(sheet, 0));
	fputc('\n', sheet->out);
}

static void print_percent(const struct sheet *sheet, uint64_t weight,
			  const struct op_section *section)
{
	fprintf(sheet->out, "%*.2f%%", PERCENT_WIDTH, op_percent(weight, section->event_weight));
}

static void print_column(const struct sheet *sheet, const char *text, size_t width)
{
	if (!width)
		return;
	size_t used = op_text_print_fitted(sheet->out, text, width);
	fprintf(sheet->out, "%*s", (int)(width - MIN(used, width)) + GAP, "");
}

static const char *name_of(struct op_page *page, uint32_t id)
{
	const struct op_function *function = op_profile_function(page->profile, id);

	if (page->profile->query->view == OP_VIEW_IMAGES)
		return op_page_image(page, function->image);
	if (function->inlined)
		return op_page_printf(page, "%s (inlined)", op_page_symbol(page, id));
	return op_page_symbol(page, id);
}

static const char *image_of(struct op_page *page, uint32_t function)
{
	return op_page_image(page, op_profile_function(page->profile, function)->image);
}

static const char *source_of(struct op_page *page, const struct op_place *place)
{
	if (!*place->file)
		return "";
	return op_page_printf(page, "%s:%" PRIu32,
			      page->shown.full_names ? place->file : op_path_base(place->file),
			      place->line);
}

struct table_layout {
	bool has_total;
	size_t image, source, name; /* widths; the first two are 0 for no such column */
};

static struct table_layout lay_out(const struct sheet *sheet, const struct op_section *section)
{
	struct op_page *page = sheet->page;
	const struct op_query *query = page->profile->query;
	struct table_layout layout = { .has_total = query->view == OP_VIEW_CALL_GRAPH };
	size_t used = (PERCENT_WIDTH + 1) * (1U + layout.has_total) + SAMPLES_WIDTH + GAP;

	op_vec_each(row, &section->rows) {
		if (query->view != OP_VIEW_IMAGES)
			layout.image = MAX(MAX(layout.image, strlen("image")),
					   op_text_width(image_of(page, row->place.function)));
		if (query->places.lines)
			layout.source = MAX(MAX(layout.source, strlen("source")),
					    op_text_width(source_of(page, &row->place)));
	}
	/* Names matter most, so the other columns get at most a third of the room each. */
	size_t room = room_after(sheet, used);
	if (room) {
		size_t share = MAX(room / (layout.source ? 4 : 3), strlen("source"));

		layout.image = MIN(layout.image, share);
		layout.source = MIN(layout.source, share);
	}
	layout.name = room_after(sheet, used + layout.image + (layout.image ? GAP : 0) +
						layout.source + (layout.source ? GAP : 0));
	return layout;
}

static void print_rows(const struct sheet *sheet, const struct op_section *section)
{
	struct op_page *page = sheet->page;
	struct table_layout layout = lay_out(sheet, section);

	if (section->rows.count) {
		if (layout.has_total)
			fprintf(sheet->out, "%*s", PERCENT_WIDTH + 1, "total");
		fprintf(sheet->out, "%*s%*s%*s", PERCENT_WIDTH + 1, "self", SAMPLES_WIDTH,
			"samples", GAP, "");
		print_column(sheet, "image", layout.image);
		print_column(sheet, "source", layout.source);
		fputs(layout.image ? "symbol\n" : "image\n", sheet->out);
	}
	op_vec_each(row, &section->rows) {
		if (layout.has_total)
			print_percent(sheet, row->total.weight, section);
		print_percent(sheet, row->self.weight, section);
		fprintf(sheet->out, " %*" PRIu64 "%*s", SAMPLES_WIDTH - 1, row->self.samples, GAP,
			"");
		print_column(sheet, image_of(page, row->place.function), layout.image);
		print_column(sheet, layout.source ? source_of(page, &row->place) : "",
			     layout.source);
		op_text_print_fitted(sheet->out, name_of(page, row->place.function), layout.name);
		fputc('\n', sheet->out);
	}
	if (section->hidden_rows)
		print_line(
			sheet,
			op_page_printf(page, "%*s%*.2f%%  in %zu more; '--threshold 0' shows them",
				       layout.has_total ? PERCENT_WIDTH + 1 : 0, "", PERCENT_WIDTH,
				       op_percent(section->hidden_weight, section->event_weight),
				       section->hidden_rows));
}

/* Mark the rows that have siblings. `last` has room for the depth of the tree. */
static void find_forks(const op_tree_row_vec *rows, size_t *last, bool *forks)
{
	for (size_t i = 0; i < rows->count; i++) {
		uint32_t depth = rows->at[i].depth;

		forks[i] = !depth || rows->at[i - 1].depth >= depth;
		if (depth && forks[i])
			forks[last[depth]] = true;
		last[depth] = i;
	}
}

/* Only a fork indents, or a deep stack would leave no room for names. */
static struct op_error *print_tree(const struct sheet *sheet, const struct op_section *section,
				   const op_tree_row_vec *rows, bool with_self)
{
	OP_AUTO_FREE size_t *by_depth = calloc(rows->count + 1, sizeof(*by_depth));
	OP_AUTO_FREE bool *forks = calloc(rows->count + 1, sizeof(*forks));
	size_t numbers = (PERCENT_WIDTH + 1) * (1U + with_self) + GAP;
	size_t deepest = sheet->width ? (sheet->width - numbers) / 2 - GAP : DEEPEST_INDENT;

	OP_TRY_ALLOC(by_depth && forks);
	find_forks(rows, by_depth, forks);
	for (size_t i = 0; i < rows->count; i++) {
		const struct op_tree_row *row = &rows->at[i];
		size_t indent = by_depth[row->depth] =
			row->depth ? by_depth[row->depth - 1] + (forks[i] ? GAP : 0) : 0;

		print_percent(sheet, row->total.weight, section);
		if (with_self)
			print_percent(sheet, row->self.weight, section);
		indent = MIN(indent, deepest);
		fprintf(sheet->out, "%*s%s", (int)indent + GAP, "", forks[i] ? "+ " : "  ");
		op_text_print_fitted(sheet->out, name_of(sheet->page, row->function),
				     room_after(sheet, numbers + indent + GAP));
		fputc('\n', sheet->out);
	}
	return NULL;
}

static struct op_error *print_trees(const struct sheet *sheet, const struct op_section *section)
{
	const struct op_presentation *shown = &sheet->page->shown;
	const char *limit = op_page_printf(sheet->page, "from %g%%",
					   sheet->page->profile->query->tree_threshold);

	if (shown->callees && section->callees.count) {
		fputs(shown->rows ? "\n" : "", sheet->out);
		print_line(sheet,
			   op_page_printf(sheet->page, "   total    self  callee tree, %s", limit));
		OP_TRY(print_tree(sheet, section, &section->callees, true));
	}
	if (shown->callers && section->callers.count) {
		fputs(shown->rows || shown->callees ? "\n" : "", sheet->out);
		print_line(sheet, op_page_printf(sheet->page, "    self  caller tree, %s", limit));
		OP_TRY(print_tree(sheet, section, &section->callers, false));
	}
	return NULL;
}

static const char *id_text(struct op_page *page, uint32_t id)
{
	return id == OP_NONE ? "all" : op_page_printf(page, "%" PRIu32, id);
}

static const char *group_title(struct op_page *page, const struct op_group_key *key)
{
	const struct op_session *session = page->profile->session;
	const struct op_grouping *by = &page->profile->query->by;
	const struct op_process *process = &session->processes.at[key->process];
	const struct op_thread *thread = &session->threads.at[key->thread];
	const char *title = "";

	if (by->time_slice)
		title = op_page_printf(page, ", %g-%g s", op_ns_seconds(key->time),
				       op_ns_seconds(key->time + by->time_slice));
	if (by->cpu)
		title = op_page_printf(page, "%s, CPU %s", title, id_text(page, key->cpu));
	if (by->thread)
		title = op_page_printf(page, "%s, thread %s %s", title, id_text(page, thread->tid),
				       thread->name);
	if (by->process || by->thread)
		title = op_page_printf(page, "%s, process %s %s", title,
				       id_text(page, process->pid), process->name);
	else if (by->process_name)
		title = op_page_printf(page, "%s, %s", title, process->name);
	if (by->image)
		title = op_page_printf(page, "%s, %s", title, op_page_image(page, key->image));
	return title + MIN(strlen(title), strlen(", "));
}

static const char *event_title(struct op_page *page, const struct op_section *section)
{
	const struct op_session *session = page->profile->session;
	const struct op_event *event = &session->events.at[section->group.key.event];
	const char *amount =
		strcmp(event->unit, OP_UNIT_NANOSECONDS) != 0
			? op_page_printf(page, "%" PRIu64, section->event_weight)
			: op_page_printf(page, "%.2f s of", op_ns_seconds(section->event_weight));

	if (session->runs.count > 1)
		return op_page_printf(page, "Shares of %s %s in %zu runs", amount, event->name,
				      session->runs.count);
	return op_page_printf(page, "Shares of %s %s in %s", amount, event->name,
			      op_page_subject(page, session->runs.at));
}

/* Print the sections of one event, from `first` up to `end`. */
static struct op_error *print_event(const struct sheet *sheet, const struct op_section *first,
				    const struct op_section *end)
{
	struct op_page *page = sheet->page;
	const struct op_query *query = page->profile->query;
	size_t least_sections = query->least_rows ? LEAST_SECTIONS : 0, hidden = 0;
	uint64_t hidden_weight = 0;

	fputc('\n', sheet->out);
	print_line(sheet, event_title(page, first));
	for (const struct op_section *section = first; section < end; section++) {
		struct op_cost cost = section->group.cost;
		double share = op_percent(cost.weight, section->event_weight);

		if (share < query->row_threshold && (size_t)(section - first) >= least_sections) {
			hidden++;
			hidden_weight += cost.weight;
			continue;
		}
		if (op_grouping_splits(&query->by)) {
			fputc('\n', sheet->out);
			print_line(sheet, op_page_printf(page, "%s: %.2f%%, %" PRIu64 " samples",
							 group_title(page, &section->group.key),
							 share, cost.samples));
		}
		if (page->shown.rows)
			print_rows(sheet, section);
		OP_TRY(print_trees(sheet, section));
	}
	if (hidden) {
		fputc('\n', sheet->out);
		print_line(sheet,
			   op_page_printf(page, "%.2f%% in %zu more; '--threshold 0' shows them",
					  op_percent(hidden_weight, first->event_weight), hidden));
	}
	return NULL;
}

static struct op_error *write_text(struct op_page *page)
{
	struct sheet sheet = { page, page->out, op_text_columns(page->out) };
	const struct op_section *first = page->profile->sections.at;

	if (!page->shown.full_names)
		OP_TRY(op_page_tell_overloads_apart(page));
	OP_TRY(op_page_write_quality(page, page->out));
	if (page->profile->query->view == OP_VIEW_REGIONS)
		return op_text_write_regions(page);
	op_vec_each(section, &page->profile->sections) {
		if (section == op_vec_last(&page->profile->sections) ||
		    section[1].group.key.event != section->group.key.event)
			OP_TRY(print_event(&sheet, OP_EXCHANGE(first, section + 1), section + 1));
	}
	return op_page_check(page);
}

const struct op_format op_text_format = { "text", false, write_text };
