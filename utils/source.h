/* Which session a command reads, and where the files that it names are. */
#ifndef OP_UTILS_SOURCE_H
#define OP_UTILS_SOURCE_H

#include "libop/image/search.h"
#include "libop/session/reader.h"
#include "libop/session/store.h"
#include "libpp/selector.h"
#include "utils/command.h"

/* The `val` of each of op_source_options is below this. */
enum {
	OP_FIRST_OPTION_AFTER_SOURCE = 20
};

/* Those of them that top can take too: --debug-dir and --source-map. */
extern const struct poptOption op_debug_options[];

extern const struct poptOption op_source_options[];
#define OP_INCLUDE_SOURCE_OPTIONS                                                                  \
	{                                                                                          \
		NULL, 0, POPT_ARG_INCLUDE_TABLE, (void *)op_source_options                         \
	}

/* Set `for_oprofile_tool`, and zero the rest. */
struct op_source {
	bool for_oprofile_tool;			 /* the default folder is then OProfile's */
	const char *store;			 /* --session-dir, or NULL */
	const char *archive;			 /* archive:, or NULL */
	op_path_vec sessions, excluded_sessions; /* session: and session-exclude: */
	struct op_search search;
	bool wants_our_format;	 /* OProfile's sessions are converted, not read in place */
	struct op_store *merged; /* a temporary one: for that, or where several are named */
	struct op_pool text;
};

void op_source_free(struct op_source *source);

/* Take one of op_source_options. */
OP_MUST_CHECK struct op_error *op_source_take_option(struct op_source *source, int option,
						     const char *value);

/* Whether `word` is archive: or session: with a value. */
bool op_source_names_session(const char *word);

/* Take a word of a profile specification. Those that do not name a session go to `selector`. */
OP_MUST_CHECK struct op_error *op_source_take_word(struct op_source *source,
						   struct op_selector *selector, const char *word);

/* Whether `word` is TAG:VALUES with a known tag, and not a name such as "thread::run". */
bool op_source_word_has_tag(const char *word);

/* Open the session, whoever wrote it, and name what it can from debug files. `source` must
 * outlive it. */
OP_MUST_CHECK struct op_error *op_source_open(struct op_source *source,
					      enum op_session_detail detail,
					      struct op_session **session);

#endif
