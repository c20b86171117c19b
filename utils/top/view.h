/* What `opsis top` has on show, as a list of lines. */
#ifndef OP_TOP_VIEW_H
#define OP_TOP_VIEW_H

#include "libpp/monitor.h"
#include "utils/format/page.h"
#include "utils/top/screen.h"
#include "utils/top/transcript.h"

enum op_topic {
	OP_TOPIC_FUNCTIONS,
	OP_TOPIC_CALLS,
	OP_TOPIC_CODE,
	OP_TOPIC_OUTPUT,
};

struct op_view_request {
	enum op_topic topic;
	uint32_t function; /* for calls and code */
	enum op_span span;
	bool by_total;
	size_t width;
};

struct op_view_line {
	const char *text; /* escaped; NULL for a function, whose text is made when it is shown */
	enum op_look look;
	struct op_monitor_row row;
	bool is_call; /* then it has no cost of its own */
};

/* It starts zeroed, and must not move. It lasts until the monitor's next step. */
struct op_top_view {
	struct op_view_request request;
	struct op_monitor *monitor;
	struct op_monitor_sums sums;
	const char *heading; /* stays put above the lines */
	OP_VEC(struct op_view_line) lines;
	size_t image_width;

	struct op_profile profile; /* empty, but for its session */
	struct op_page page;
};

/* Replace what it holds. */
OP_MUST_CHECK struct op_error *op_top_view_fill(struct op_top_view *view,
						struct op_monitor *monitor,
						const struct op_transcript *transcript,
						struct op_view_request request);
void op_top_view_free(struct op_top_view *view);

/* Escaped text, which is in the view's page. */
const char *op_top_view_text(struct op_top_view *view, const struct op_view_line *line);
const char *op_top_view_quality(struct op_top_view *view);

/* Within the view: the lines of OP_TOPIC_CODE. */
OP_MUST_CHECK struct op_error *op_top_view_add_code(struct op_top_view *view);

#endif
