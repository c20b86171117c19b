/* What the commands that read a session share: their options, and the way to a profile. */
#ifndef OP_UTILS_READING_H
#define OP_UTILS_READING_H

#include "utils/format/format.h"
#include "utils/output.h"
#include "utils/source.h"

/* A command's own options start here. */
enum {
	OP_FIRST_OWN_OPTION = 100
};

extern const struct poptOption op_reading_options[];
#define OP_INCLUDE_READING_OPTIONS                                                                 \
	{                                                                                          \
		NULL, 0, POPT_ARG_INCLUDE_TABLE, (void *)op_reading_options, 0,                    \
			"Session, filters and output:"                                             \
	}

/* It starts zeroed. */
struct op_reading {
	struct op_query query;
	struct op_source source;
	char *output_path;
	const struct op_format *format;
	struct op_presentation presentation;
};

void op_reading_free(struct op_reading *reading);

/* Take one of op_reading_options. */
OP_MUST_CHECK struct op_error *op_reading_take_option(struct op_reading *reading, int option,
						      const char *value);

/* Where its format goes. Errors: OP_EUSAGE if that is binary, and the place a terminal. */
OP_MUST_CHECK struct op_error *op_reading_open_output(const struct op_reading *reading,
						      struct op_output *output);

/* Take the operands as a profile specification, then read, populate and write. */
OP_MUST_CHECK struct op_error *op_reading_run(struct op_reading *reading, poptContext words);

#endif
