/* A profile on its way out, with its names as they are to be shown. */
#ifndef OP_FORMAT_PAGE_H
#define OP_FORMAT_PAGE_H

#include <stdio.h>

#include "libpp/assessment.h"

struct op_presentation {
	bool rows, callees, callers;
	bool full_names;
	const struct op_excerpts_options *excerpts; /* for annotate */
};

/* Set the first four, and zero the rest. */
struct op_page {
	const struct op_profile *profile;
	const struct op_assessment *assessment;
	struct op_presentation shown;
	FILE *out;

	struct op_pool pool;
	OP_VEC(const char *) symbols, images; /* by id, once they have been asked for */
	bool out_of_memory;
};

void op_page_free(struct op_page *page);

/*
 * These return escaped text (see text.h) that lasts as long as the page. Short of memory they
 * return "", and op_page_check() fails.
 */
const char *op_page_text(struct op_page *page, const char *raw);
OP_PRINTF(2, 3) const char *op_page_printf(struct op_page *page, const char *format, ...);
const char *op_page_symbol(struct op_page *page, uint32_t function);
const char *op_page_image(struct op_page *page, uint32_t image);
/* What was recorded: a command line, or such as "process 1234". */
const char *op_page_subject(struct op_page *page, const struct op_run *run);

/* Give their parameters to the functions in rows whose short names are the same. */
OP_MUST_CHECK struct op_error *op_page_tell_overloads_apart(struct op_page *page);

OP_MUST_CHECK struct op_error *op_page_check(const struct op_page *page);

const char *op_page_quality_line(struct op_page *page);
/* The quality line, and a line for each note. */
OP_MUST_CHECK struct op_error *op_page_write_quality(struct op_page *page, FILE *out);

#endif
