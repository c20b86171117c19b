#include "utils/top/browser.h"

#include <ctype.h>
#include <sys/param.h>

enum {
	TITLE_ROW,
	QUALITY_ROW,
	HEADING_ROW,
	FIRST_LINE_ROW,
	FIXED_ROWS = FIRST_LINE_ROW + 1, /* with the help */
};

void op_browser_free(struct op_browser *browser)
{
	op_vec_free(&browser->way_back);
	op_top_view_free(&browser->view);
}

void op_browser_reset(struct op_browser *browser)
{
	browser->place = (struct op_browser_place){ OP_TOPIC_FUNCTIONS };
	browser->way_back.count = 0;
	browser->is_stale = true;
}

static bool lists_functions(const struct op_browser *browser)
{
	return browser->place.topic == OP_TOPIC_FUNCTIONS || browser->place.topic == OP_TOPIC_CALLS;
}

/* NULL if the line is no function's. */
static const struct op_view_line *function_at(const struct op_browser *browser, size_t index)
{
	const struct op_top_view *view = &browser->view;

	return index < view->lines.count && !view->lines.at[index].text ? &view->lines.at[index]
									: NULL;
}

/* The first from `start` on, round the end, that is at least as hot as `look`; else `start`. */
static size_t next_hot_line(const struct op_top_view *view, size_t start, enum op_look look)
{
	for (size_t i = 0; i < view->lines.count; i++) {
		size_t index = (start + i) % view->lines.count;

		if (view->lines.at[index].look == look || view->lines.at[index].look == OP_LOOK_HOT)
			return index;
	}
	return start;
}

static size_t first_call(const struct op_top_view *view)
{
	op_vec_each(line, &view->lines) {
		if (line->is_call)
			return (size_t)(line - view->lines.at);
	}
	return 0;
}

static size_t line_that_matters_most(const struct op_top_view *view)
{
	switch (view->request.topic) {
	case OP_TOPIC_CALLS:
		return first_call(view);
	case OP_TOPIC_CODE:
		return next_hot_line(view, 0, OP_LOOK_HOT) ?: next_hot_line(view, 0, OP_LOOK_WARM);
	case OP_TOPIC_OUTPUT:
		return view->lines.count;
	default:
		return 0;
	}
}

/* A function may be both a caller and a callee, so take the nearest of its lines. */
static size_t followed_line(const struct op_browser *browser)
{
	const struct op_browser_place *place = &browser->place;
	size_t nearest = place->selected, least_distance = SIZE_MAX;

	for (size_t i = 0; !place->followed.text && i < browser->view.lines.count; i++) {
		const struct op_view_line *line = function_at(browser, i);
		size_t distance = MAX(i, place->selected) - MIN(i, place->selected);

		if (line && line->row.function == place->followed.row.function &&
		    distance < least_distance) {
			nearest = i;
			least_distance = distance;
		}
	}
	return nearest;
}

static void select_line(struct op_browser *browser, size_t index)
{
	struct op_browser_place *place = &browser->place;
	size_t last = MAX(browser->view.lines.count, 1) - 1;

	place->selected = MIN(index, last);
	const struct op_view_line *line = function_at(browser, place->selected);
	place->followed = line ? *line : (struct op_view_line){ "" };
}

static void scroll_to_selection(struct op_browser *browser)
{
	struct op_browser_place *place = &browser->place;
	size_t rows = browser->page_rows, count = browser->view.lines.count;
	/* Code is read with what lies around it. */
	size_t margin = place->topic == OP_TOPIC_CODE ? (rows - 1) / 3 : 0;

	place->first_shown =
		MIN(place->first_shown, place->selected - MIN(place->selected, margin));
	place->first_shown = MAX(place->first_shown + rows, place->selected + margin + 1) - rows;
	place->first_shown = MIN(place->first_shown, count - MIN(count, rows));
}

static struct op_error *refresh_view(struct op_browser *browser, struct op_monitor *monitor,
				     size_t width)
{
	struct op_browser_place *place = &browser->place;
	struct op_view_request request = { place->topic, place->function, browser->span,
					   browser->by_total, width };

	if (!OP_EXCHANGE(browser->is_stale, false) && width == browser->view.request.width)
		return NULL;
	OP_TRY(op_top_view_fill(&browser->view, monitor, browser->transcript, request));
	select_line(browser, place->has_moved ? followed_line(browser)
					      : line_that_matters_most(&browser->view));
	return NULL;
}

static const char *help_line(struct op_browser *browser)
{
	const char *own = browser->place.topic == OP_TOPIC_CODE ? "n next hot  " : "";

	if (lists_functions(browser))
		own = browser->way_back.count ? "Enter calls  a annotate  "
					      : "Enter calls  a annotate  s sort  ";
	return op_page_printf(&browser->view.page, "q quit  %s%st %s  f %s%s",
			      browser->way_back.count ? "Esc back  " : "", own,
			      browser->span == OP_SPAN_RECENT ? "all time" : "recent",
			      browser->is_frozen ? "thaw" : "freeze",
			      browser->transcript ? "  o output" : "");
}

static const char *title_line(struct op_browser *browser, const char *state)
{
	struct op_top_view *view = &browser->view;

	return op_page_printf(
		&view->page, "opsis top (%s%s, %s): %s", state,
		browser->is_frozen ? ", frozen" : "", op_monitor_event(view->monitor)->name,
		op_page_subject(&view->page, op_vec_last(&view->profile.session->runs)));
}

struct op_error *op_browser_draw(struct op_browser *browser, struct op_monitor *monitor,
				 const char *state)
{
	struct op_screen *screen = browser->screen;
	struct op_screen_size size = op_screen_begin(screen);
	struct op_top_view *view = &browser->view;

	browser->page_rows = MAX(size.rows, FIXED_ROWS + 1) - FIXED_ROWS;
	OP_TRY(refresh_view(browser, monitor, size.columns));
	scroll_to_selection(browser);

	op_screen_put(screen, TITLE_ROW, title_line(browser, state), OP_LOOK_BAR);
	op_screen_put(screen, QUALITY_ROW, op_top_view_quality(view), OP_LOOK_PLAIN);
	op_screen_put(screen, HEADING_ROW, view->heading, OP_LOOK_HEADING);
	for (size_t row = 0, index = browser->place.first_shown;
	     row < browser->page_rows && index < view->lines.count; row++, index++) {
		const struct op_view_line *line = &view->lines.at[index];

		op_screen_put(screen, FIRST_LINE_ROW + row, op_top_view_text(view, line),
			      index == browser->place.selected ? OP_LOOK_BAR : line->look);
	}
	op_screen_put(screen, FIRST_LINE_ROW + browser->page_rows, help_line(browser), OP_LOOK_BAR);
	op_screen_show(screen);
	return op_page_check(&view->page);
}

/* Among functions, the selection passes over the headings. */
static void move_by(struct op_browser *browser, size_t distance, bool is_up)
{
	struct op_browser_place *place = &browser->place;
	size_t count = browser->view.lines.count;
	size_t index = is_up ? place->selected - MIN(place->selected, distance)
			     : MIN(place->selected + distance, count);

	while (lists_functions(browser) && index < count && !function_at(browser, index))
		index = is_up ? index - 1 : index + 1;
	if (index >= count)
		for (index = MAX(count, 1) - 1;
		     lists_functions(browser) && index && !function_at(browser, index);)
			index--;
	select_line(browser, index);
	/* At its end, the output scrolls on. */
	place->has_moved = place->topic != OP_TOPIC_OUTPUT || index + 1 < count;
}

static struct op_error *go_to(struct op_browser *browser, enum op_topic topic)
{
	struct op_browser_place *place = &browser->place;
	const struct op_view_line *line = function_at(browser, place->selected);
	uint32_t function = line ? line->row.function : place->function;
	bool can_go = topic == OP_TOPIC_OUTPUT ? browser->transcript != NULL
					       : line || place->topic == OP_TOPIC_CODE;

	if (!can_go || (topic == place->topic && function == place->function))
		return NULL;
	place->has_moved = true;
	OP_TRY(op_vec_push(&browser->way_back, *place));
	*place = (struct op_browser_place){ topic, function };
	browser->is_stale = true;
	return NULL;
}

static void go_back(struct op_browser *browser)
{
	if (!browser->way_back.count)
		return;
	browser->place = browser->way_back.at[--browser->way_back.count];
	browser->is_stale = true;
}

static void take_move(struct op_browser *browser, int key)
{
	size_t distance = 1;

	if (key == OP_KEY_PAGE_UP || key == OP_KEY_PAGE_DOWN)
		distance = browser->page_rows;
	if (key == OP_KEY_HOME || key == OP_KEY_END)
		distance = browser->view.lines.count;
	move_by(browser, distance, key == OP_KEY_UP || key == OP_KEY_PAGE_UP || key == OP_KEY_HOME);
}

static void take_letter(struct op_browser *browser, int letter)
{
	if (letter == 't')
		browser->span = browser->span == OP_SPAN_RECENT ? OP_SPAN_WHOLE : OP_SPAN_RECENT;
	if (letter == 's') {
		browser->by_total = !browser->by_total;
		browser->place.has_moved &= browser->place.topic != OP_TOPIC_FUNCTIONS;
	}
	if (letter == 'n' && browser->place.topic == OP_TOPIC_CODE) {
		select_line(browser, next_hot_line(&browser->view, browser->place.selected + 1,
						   OP_LOOK_WARM));
		browser->place.has_moved = true;
	}
	browser->is_stale |= letter == 't' || letter == 's';
	browser->is_frozen ^= letter == 'f' || letter == ' ';
	browser->wants_to_quit |= letter == 'q';
}

struct op_error *op_browser_take_key(struct op_browser *browser, int key)
{
	switch (key = isascii(key) ? tolower(key) : key) {
	case OP_KEY_UP ... OP_KEY_END:
		take_move(browser, key);
		return NULL;
	case OP_KEY_BACK:
		go_back(browser);
		return NULL;
	case OP_KEY_ENTER:
	case 'c':
		return go_to(browser, OP_TOPIC_CALLS);
	case 'a':
		return go_to(browser, OP_TOPIC_CODE);
	case 'o':
		return go_to(browser, OP_TOPIC_OUTPUT);
	default:
		take_letter(browser, key);
		return NULL;
	}
}
