// SPDX-License-Identifier: MIT
#include "libop/journal/listing.h"

#include <stdlib.h>
#include <string.h>

enum {
	PART_LIMIT = 8 << 20
};

/* The array, moved if need be; or NULL, with the array as it was. */
static void *with_room(struct op_listing *listing, void *array, size_t *room, size_t wanted)
{
	if (!listing->failed && wanted <= *room)
		return array;
	void *grown = listing->failed || wanted > PART_LIMIT ? NULL : realloc(array, 2 * wanted);

	listing->failed = !grown;
	if (grown)
		*room = 2 * wanted;
	return grown;
}

uint32_t op_listing_string(struct op_listing *listing, const char *string, size_t length)
{
	if (listing->text_size - listing->last_string == length + 1 &&
	    !memcmp(listing->text + listing->last_string, string, length))
		return listing->last_string;
	char *text = with_room(listing, listing->text, &listing->text_room,
			       listing->text_size + length + 1);
	if (!text)
		return 0;
	listing->text = text;
	listing->last_string = listing->text_size;
	*(char *)mempcpy(text + listing->text_size, string, length) = '\0';
	listing->text_size += (uint32_t)length + 1;
	return listing->last_string;
}

void op_listing_row(struct op_listing *listing, struct op_code_row row)
{
	struct op_code_row *rows = with_room(listing, listing->rows, &listing->rows_room,
					     (listing->row_count + (size_t)1) * sizeof(row));

	if (!rows)
		return;
	listing->rows = rows;
	rows[listing->row_count++] = row;
}

/* Of rows with one offset the last counts, so `depth` holds their order meanwhile. */
static int compare_rows(const void *left, const void *right)
{
	const struct op_code_row *a = left, *b = right;

	return (a->offset == b->offset ? a->depth < b->depth : a->offset < b->offset) ? -1 : 1;
}

void op_listing_sort(struct op_listing *listing)
{
	for (uint32_t i = 0; i < listing->row_count; i++)
		listing->rows[i].depth = i;
	if (listing->row_count)
		qsort(listing->rows, listing->row_count, sizeof(*listing->rows), compare_rows);
	for (uint32_t i = 0; i < listing->row_count; i++)
		listing->rows[i].depth = 0;
}

void op_listing_attach(const struct op_listing *listing, struct op_code_event *event)
{
	if (listing->failed || !listing->text)
		return;
	event->text = listing->text;
	event->text_size = listing->text_size;
	event->rows = listing->rows;
	event->row_count = listing->row_count;
}

void op_listing_free(struct op_listing *listing)
{
	free(listing->text);
	free(listing->rows);
	*listing = (struct op_listing){ 0 };
}
