#include "utils/top/view.h"

#include <inttypes.h>
#include <sys/param.h>

#include "libop/base/clock.h"
#include "libop/image/demangle.h"
#include "utils/text.h"

enum {
	NUMBERS_WIDTH = sizeof(" 100.00% 100.00% 12345678  ") - 1,
	GAP = 2,
	LEAST_ROOM = 24,
};

static struct op_error *add_text(struct op_top_view *view, const char *text, enum op_look look)
{
	return op_vec_push(&view->lines, (struct op_view_line){ text, look });
}

static struct op_error *add_rows(struct op_top_view *view, const op_monitor_row_vec *rows,
				 bool are_calls)
{
	op_vec_each(row, rows)
		OP_TRY(op_vec_push(&view->lines,
				   (struct op_view_line){ .row = *row, .is_call = are_calls }));
	return NULL;
}

static struct op_error *add_neighbours(struct op_top_view *view, enum op_direction direction)
{
	OP_AUTO_VEC op_monitor_row_vec rows = { 0 };

	OP_TRY(op_monitor_neighbours(view->monitor, view->request.span, view->request.function,
				     direction, &rows));
	OP_TRY(add_text(view, "", OP_LOOK_PLAIN));
	OP_TRY(add_text(view,
			op_page_printf(&view->page, "%s%s",
				       direction == OP_CALLERS ? "Callers" : "Callees",
				       rows.count ? "" : ": none"),
			OP_LOOK_HEADING));
	return add_rows(view, &rows, true);
}

static struct op_error *add_calls(struct op_top_view *view, const op_monitor_row_vec *ranked)
{
	struct op_view_line own = { .look = OP_LOOK_HEADING, .row = { view->request.function } };

	op_vec_each(row, ranked) {
		if (row->function == view->request.function)
			own.row = *row;
	}
	OP_TRY(op_vec_push(&view->lines, own));
	OP_TRY(add_neighbours(view, OP_CALLERS));
	return add_neighbours(view, OP_CALLEES);
}

static struct op_error *add_output(struct op_top_view *view, const struct op_transcript *transcript)
{
	OP_AUTO_VEC op_text_vec texts = { 0 };

	view->heading = transcript->written ? "The command's output" : "There is no output.";
	OP_TRY(op_transcript_lines(transcript, &view->page.pool, &texts));
	op_vec_each(text, &texts)
		OP_TRY(add_text(view, *text, OP_LOOK_PLAIN));
	return NULL;
}

static const char *image_of(struct op_top_view *view, uint32_t function)
{
	return op_page_image(&view->page, op_monitor_function(view->monitor, function).image);
}

static size_t room_for_names(const struct op_top_view *view)
{
	return MAX(view->request.width, NUMBERS_WIDTH + LEAST_ROOM) - NUMBERS_WIDTH;
}

/* By the window alone, so that the columns stand still. */
static void lay_out_table(struct op_top_view *view)
{
	enum {
		WIDEST_IMAGE = 24
	};

	view->image_width = MIN(room_for_names(view) / 4, WIDEST_IMAGE);
	view->heading = op_page_printf(&view->page, "%8s%8s%9s  %-*ssymbol",
				       view->request.by_total ? "self" : "*self",
				       view->request.by_total ? "*total" : "total", "samples",
				       (int)view->image_width + GAP, "image");
}

struct op_error *op_top_view_fill(struct op_top_view *view, struct op_monitor *monitor,
				  const struct op_transcript *transcript,
				  struct op_view_request request)
{
	OP_AUTO_VEC op_monitor_row_vec ranked = { 0 };

	op_top_view_free(view);
	*view = (struct op_top_view){
		request,
		monitor,
		.profile.session = op_follower_session(op_monitor_follower(monitor)),
		.page.profile = &view->profile,
	};
	OP_TRY(op_monitor_rank(monitor, request.span, request.by_total, &ranked, &view->sums));
	lay_out_table(view);
	switch (request.topic) {
	case OP_TOPIC_CALLS:
		return add_calls(view, &ranked);
	case OP_TOPIC_CODE:
		return op_top_view_add_code(view);
	case OP_TOPIC_OUTPUT:
		return add_output(view, transcript);
	default:
		return ranked.count ? add_rows(view, &ranked, false)
				    : add_text(view, "There are no samples in this time.",
					       OP_LOOK_PLAIN);
	}
}

void op_top_view_free(struct op_top_view *view)
{
	op_vec_free(&view->lines);
	op_page_free(&view->page);
}

static const char *fitted(struct op_page *page, const char *text, size_t width)
{
	OP_AUTO_FREE char *result = NULL;
	size_t size;
	FILE *out = open_memstream(&result, &size);

	if (!out)
		return op_page_text(page, NULL);
	size_t used = op_text_print_fitted(out, text, width);
	fprintf(out, "%*s", (int)(width - MIN(used, width)), "");
	return op_page_text(page, fclose(out) ? NULL : result);
}

const char *op_top_view_text(struct op_top_view *view, const struct op_view_line *line)
{
	struct op_page *page = &view->page;
	const struct op_monitor_row *row = &line->row;
	uint64_t base = view->sums.all.weight;

	if (line->text)
		return line->text;
	OP_AUTO_FREE char *name = op_demangle(
		op_monitor_function(view->monitor, row->function).symbol, OP_NAME_SHORT);
	bool counts_total = line->is_call || view->request.by_total;

	return op_page_printf(
		page, "%8s%7.2f%% %8" PRIu64 "  %s  %s",
		line->is_call ? ""
			      : op_page_printf(page, "%.2f%%", op_percent(row->self.weight, base)),
		op_percent(row->total.weight, base),
		(counts_total ? row->total : row->self).samples,
		fitted(page, image_of(view, row->function), view->image_width),
		fitted(page, op_page_text(page, name),
		       room_for_names(view) - view->image_width - GAP));
}

const char *op_top_view_quality(struct op_top_view *view)
{
	const struct op_monitor_sums *sums = &view->sums;
	const struct op_event *event = op_monitor_event(view->monitor);
	struct op_page *page = &view->page;
	const char *load = "", *named = "", *whole = "";
	uint64_t lost = 0;

	op_vec_each(quality, &view->profile.session->qualities)
		lost += quality->lost;
	if (sums->duration && !strcmp(event->unit, OP_UNIT_NANOSECONDS))
		load = op_page_printf(page, ", %.0f%% CPU",
				      op_percent(sums->all.weight, sums->duration));
	if (sums->all.samples)
		named = op_page_printf(page, ", %s named",
				       op_text_share(sums->named, sums->all.samples).text);
	if (sums->stacks)
		whole = op_page_printf(page, ", %s whole stacks",
				       op_text_share(sums->whole, sums->stacks).text);
	return op_page_printf(page, "%s %.*f s: %" PRIu64 " samples, %" PRIu64 " lost%s%s%s",
			      view->request.span == OP_SPAN_RECENT ? "last" : "all",
			      sums->duration < OP_SECOND, op_ns_seconds(sums->duration),
			      sums->all.samples, lost, load, named, whole);
}
