/* The layouts of what was counted. */
#ifndef OP_FORMAT_COUNTS_H
#define OP_FORMAT_COUNTS_H

#include <stdio.h>

#include "daemon/live/counting/counting.h"

struct op_count_page {
	FILE *out;
	struct op_pool text;
	OP_VEC(const char *) notes; /* complete by the last round */
};

struct op_count_layout {
	bool yields_stdout; /* to a command, and goes to stderr */
	bool has_notes;	    /* it prints them itself */
	struct op_error *(*write)(struct op_count_page *page, const struct op_count_round *round);
};

extern const struct op_count_layout op_count_text_layout, op_count_csv_layout, op_count_json_layout;

/* One of a round's `totals`, with what it is of. */
struct op_count_row {
	const struct op_count_part *part;
	const struct op_event_spec *event;
	const struct op_total *total;
};

struct op_count_row op_count_row_at(const struct op_count_round *round, size_t index);

struct op_count_text {
	char text[32];
};

/* Such as "1,234,567". */
struct op_count_text op_count_grouped(uint64_t count);

#endif
