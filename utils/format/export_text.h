/* Text for exports. They run to millions of values, for which printf and a JSON tree are too slow.
 */
#ifndef OP_FORMAT_EXPORT_TEXT_H
#define OP_FORMAT_EXPORT_TEXT_H

#include "libop/image/demangle.h"
#include "libpp/walk.h"
#include "utils/format/page.h"

static inline void op_put(FILE *out, const char *text)
{
	fputs_unlocked(text, out);
}

/* `before` is printed first. */
void op_put_number(FILE *out, const char *before, uint64_t number);
/* The same with a point before the last `decimals` digits, of which there are at most 9. */
void op_put_decimal(FILE *out, const char *before, uint64_t number, int decimals);

/* Escaped text (see text.h) as the content or an attribute of XML or HTML. */
void op_put_markup(FILE *out, const char *text);

/* What goes before an item of a JSON array. */
static inline const char *op_comma(size_t index)
{
	return index ? "," : "";
}

/* These fail as op_page_text() does, and their results last as long. */

/* Escaped text as a JSON string, with its quotes. */
const char *op_page_quoted(struct op_page *page, const char *text);
/* The same from raw text. */
const char *op_page_json(struct op_page *page, const char *raw);
const char *op_page_function(struct op_page *page, uint32_t function, enum op_name_style style);
/* An image's whole path, and its place there; "" for OP_NONE. */
const char *op_page_image_path(struct op_page *page, uint32_t image);

/* Of a walk that has only one. */
const struct op_event *op_walk_event(const struct op_walk *walk);

static inline bool op_event_is_time(const struct op_event *event)
{
	return !strcmp(event->unit, OP_UNIT_NANOSECONDS);
}

#endif
