/* What the outputs of `opsis annotate` share: the choice of functions, and notes on what is
 * missing. */
#ifndef OP_ANNOTATE_EXCERPTS_H
#define OP_ANNOTATE_EXCERPTS_H

#include "libpp/annotation.h"
#include "utils/format/format.h"

enum op_colouring {
	OP_COLOUR_AUTO,
	OP_COLOUR_ALWAYS,
	OP_COLOUR_NEVER
};

struct op_excerpts_options {
	const char *symbol; /* or NULL */
	unsigned parts;	    /* op_annotation_parts */
	double threshold;   /* the least share of a function, in percent; the hottest is exempt */
	size_t most_functions;
	bool whole;	/* not only the hot parts */
	size_t context; /* rows around those */
	const char *disassembler_options;
	enum op_colouring colouring;
};

struct op_excerpts {
	struct op_page *page;
	const struct op_excerpts_options *options;
	struct op_annotator annotator;
	struct op_hot_functions hot;
	size_t shown;	 /* how many of those */
	bool is_inlined; /* the symbol is that of inlined calls, whose samples alone are kept */
	struct op_index_map noted;
};

extern const struct op_format op_excerpts_text_format, op_excerpts_csv_format;

/* Choose the functions for `page->shown.excerpts`. `excerpts` starts zeroed; always free it. */
OP_MUST_CHECK struct op_error *op_excerpts_init(struct op_excerpts *excerpts, struct op_page *page);
void op_excerpts_free(struct op_excerpts *excerpts);

/* These two print a note to `notes` for each thing that is missing or doubtful, once. */
OP_MUST_CHECK struct op_error *op_excerpts_annotate(struct op_excerpts *excerpts, size_t function,
						    FILE *notes, struct op_annotation *annotation);
OP_MUST_CHECK struct op_error *op_excerpts_read_file(struct op_excerpts *excerpts,
						     struct op_source_file *file, FILE *notes);

/* These return escaped text, as those of page.h do. */
const char *op_excerpts_symbol(struct op_excerpts *excerpts, const char *mangled);
const char *op_excerpts_instruction(struct op_excerpts *excerpts,
				    const struct op_instruction *instruction);
/* "" if the file, which may be NULL, has no such line. */
const char *op_excerpts_source(struct op_excerpts *excerpts, const struct op_source_file *file,
			       uint32_t number);

#endif
