/* Names from the profiled program, made safe to print. Widths are terminal columns. */
#ifndef OP_UTILS_TEXT_H
#define OP_UTILS_TEXT_H

#include <stdio.h>

#include "libop/base/pool.h"

/*
 * `text` as valid UTF-8 that only prints: other bytes, and those in `also`, become \xNN. The
 * result is in `pool`; NULL when memory runs out.
 */
const char *op_text_escape(struct op_pool *pool, const char *text, const char *also);

/* These take escaped text. A `width` of 0 means no limit. */
size_t op_text_width(const char *text);
/* How many bytes of its start fit in `width`, which here may be 0. */
size_t op_text_fitting_size(const char *text, size_t width);
/* Print it in at most `width`, with "..." for its middle if need be. Returns what it took. */
size_t op_text_print_fitted(FILE *out, const char *text, size_t width);
/* Print it as lines of at most `width`, those after the first indented. */
void op_text_print_wrapped(FILE *out, const char *text, size_t width);

/* Of the terminal that `stream` is, or from $COLUMNS; else 0. */
size_t op_text_columns(FILE *stream);

struct op_share_text {
	char text[16];
};

/* Such as "99.9%": rounded down, so that only all is 100%. */
struct op_share_text op_text_share(uint64_t part, uint64_t whole);

#endif
