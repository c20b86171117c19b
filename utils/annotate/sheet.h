/* One annotated function on its way out as text. */
#ifndef OP_ANNOTATE_SHEET_H
#define OP_ANNOTATE_SHEET_H

#include "utils/annotate/excerpts.h"

enum op_ink {
	OP_INK_PLAIN,
	OP_INK_HEADING,
	OP_INK_ASIDE,
	OP_INK_WARM,
	OP_INK_HOT
};

struct op_sheet {
	struct op_excerpts *excerpts;
	const struct op_annotation *annotation;
	FILE *out;
	size_t width; /* 0 for no limit */
	bool has_colour;
	void (*note_ink)(void *context, enum op_ink ink); /* before each row; may be NULL */
	void *context;
};

/* Print a row: `margin`, which is ASCII, then as much of the escaped `text` as fits. */
void op_sheet_row(const struct op_sheet *sheet, enum op_ink ink, const char *margin,
		  const char *text);

enum op_ink op_sheet_ink_for(const struct op_sheet *sheet, uint64_t weight);

/* The least weight of a hot row, given that of the heaviest. */
uint64_t op_sheet_least_hot(const struct op_sheet *sheet, uint64_t heaviest);

/* A column of 8 with a share of the function, or one of 9 with the samples; blank for none. */
const char *op_sheet_share(const struct op_sheet *sheet, const struct op_cost *cost);
const char *op_sheet_samples(const struct op_sheet *sheet, const struct op_cost *cost);

/* Say what share of the function, if any, is in the `things` that were left out. */
void op_sheet_note_hidden(const struct op_sheet *sheet, uint64_t weight, const char *things);

/* A title, the source and the instructions of one of the excerpts' functions. */
OP_MUST_CHECK struct op_error *op_sheet_print_function(struct op_sheet sheet, size_t function);
OP_MUST_CHECK struct op_error *op_sheet_print_source(const struct op_sheet *sheet);
OP_MUST_CHECK struct op_error *op_sheet_print_assembly(const struct op_sheet *sheet);

#endif
