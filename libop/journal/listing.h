// SPDX-License-Identifier: MIT
/* Gathers an event's text and rows. A zeroed one is empty. Failure to grow is sticky. */
#ifndef OP_JOURNAL_LISTING_H
#define OP_JOURNAL_LISTING_H

#include <stdbool.h>
#include <stddef.h>

#include "libop/journal/event.h"

struct op_listing {
	char *text;
	struct op_code_row *rows;
	uint32_t text_size, row_count;
	size_t text_room, rows_room; /* in bytes */
	uint32_t last_string;
	bool failed;
};

/* Add a string, unless it repeats the last, and return its offset. The first is the name. */
uint32_t op_listing_string(struct op_listing *listing, const char *string, size_t length);
void op_listing_row(struct op_listing *listing, struct op_code_row row);

/* For rows of depth 0 that came in any order. */
void op_listing_sort(struct op_listing *listing);

/* Point `event` at the text and rows. After a failure it is left as it is. */
void op_listing_attach(const struct op_listing *listing, struct op_code_event *event);
void op_listing_free(struct op_listing *listing);

#endif
