/* The options that OProfile's reading tools share, and the way from them to a session. */
#ifndef OP_OPROFILE_OPTIONS_H
#define OP_OPROFILE_OPTIONS_H

#include "libpp/profile.h"
#include "utils/oprofile/names.h"
#include "utils/source.h"

/* A tool's own options start here. */
enum {
	OP_FIRST_TOOL_OPTION = 100
};

/* --session-dir, -p, -R, -t and -V. */
extern const struct poptOption op_tool_options[];
/* -x, -i, -e, -m and -D. */
extern const struct poptOption op_tool_symbol_options[];
#define OP_INCLUDE_TOOL_OPTIONS                                                                    \
	{                                                                                          \
		NULL, 0, POPT_ARG_INCLUDE_TABLE, (void *)op_tool_options                           \
	}
#define OP_INCLUDE_TOOL_SYMBOL_OPTIONS                                                             \
	{                                                                                          \
		NULL, 0, POPT_ARG_INCLUDE_TABLE, (void *)op_tool_symbol_options                    \
	}

/* It starts zeroed. */
struct op_tool {
	struct op_source source;
	struct op_query query; /* -x sets `programs_only` */
	struct op_merging merged;
	op_path_vec merge_words; /* as they were typed */
	enum op_demangling demangling;
	op_path_vec included_symbols, excluded_symbols;
	double threshold; /* in percent */
	bool verbose;
	struct op_pool text;
};

void op_tool_free(struct op_tool *tool);

/* Take an option of either table. */
OP_MUST_CHECK struct op_error *op_tool_take_option(struct op_tool *tool, int option,
						   const char *value);

/* Take a word of the profile specification. */
OP_MUST_CHECK struct op_error *op_tool_take_word(struct op_tool *tool, const char *word);

/* Open the session that the options and words name. `tool` must outlive it. */
OP_MUST_CHECK struct op_error *op_tool_open(struct op_tool *tool, enum op_session_detail detail,
					    struct op_session **session);

/* Make the query one for a grid, by the options that have been taken. `tool` must not move. */
void op_tool_ask_for_grid(struct op_tool *tool);

/* Fail as OProfile does if no sample is selected. Else print the profile's notes to stderr. */
OP_MUST_CHECK struct op_error *op_tool_assess(const struct op_tool *tool,
					      const struct op_profile *profile);

#endif
