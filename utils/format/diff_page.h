/* A diff on its way out. A new format is a file here, and a row in utils/cmd/diff.c. */
#ifndef OP_FORMAT_DIFF_PAGE_H
#define OP_FORMAT_DIFF_PAGE_H

#include "libpp/diff.h"
#include "utils/format/format.h"

struct op_diff_page {
	const struct op_diff *diff;
	struct op_page sides[OP_SIDES]; /* for each one's quality, and to make text safe */
	FILE *out;
	double threshold; /* text hides noise that is smaller, in percent of the whole */
};

struct op_diff_format {
	struct op_format base; /* with no `write` */
	bool needs_stacks;
	struct op_error *(*write)(struct op_diff_page *page);
};

extern const struct op_diff_format op_diff_text_format, op_diff_csv_format, op_diff_json_format;
extern const struct op_diff_format op_diff_html_format;

/* "before" or "after". */
const char *op_side_name(enum op_side side);
/* Whether it is significant: "yes", "no" or "unknown". */
const char *op_verdict_name(enum op_verdict verdict);

/* Escaped text, as from op_page_text(). `function` is in the diff's matching. */
const char *op_diff_page_name(struct op_diff_page *page, uint32_t function);
const char *op_diff_page_image(struct op_diff_page *page, uint32_t function);

/* The quality of each side, and the diff's notes. */
OP_MUST_CHECK struct op_error *op_diff_page_write_quality(struct op_diff_page *page, FILE *out);

#endif
