/* Where the user is in `opsis top`: keys in, pictures out. */
#ifndef OP_TOP_BROWSER_H
#define OP_TOP_BROWSER_H

#include "utils/top/view.h"

struct op_browser_place {
	enum op_topic topic;
	uint32_t function;
	size_t selected, first_shown; /* lines */
	bool has_moved; /* until then, the selection goes to the line that matters most */
	/* The selection stays with its function as the lines change places. */
	struct op_view_line followed;
};

/* Set the first three, and zero the rest. It must not move. */
struct op_browser {
	struct op_screen *screen;
	const struct op_transcript *transcript; /* NULL if there is no command */
	enum op_span span;

	bool by_total, is_frozen, wants_to_quit;
	bool is_stale; /* set it when the monitor has stepped, or the transcript grown */
	struct op_browser_place place;
	OP_VEC(struct op_browser_place) way_back;
	struct op_top_view view;
	size_t page_rows;
};

void op_browser_free(struct op_browser *browser);

/* Return to the list of functions, as is due when the monitor is another. */
void op_browser_reset(struct op_browser *browser);

/* Draw before each key. `state` is escaped text for the title. */
OP_MUST_CHECK struct op_error *op_browser_draw(struct op_browser *browser,
					       struct op_monitor *monitor, const char *state);
OP_MUST_CHECK struct op_error *op_browser_take_key(struct op_browser *browser, int key);

#endif
