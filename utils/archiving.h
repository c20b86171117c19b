/* What `opsis archive` and oparchive share: all but the form of what they write. */
#ifndef OP_UTILS_ARCHIVING_H
#define OP_UTILS_ARCHIVING_H

#include <signal.h>

#include "libpp/archive.h"
#include "utils/source.h"

enum {
	OP_ARCHIVE_OUTPUT = OP_FIRST_OPTION_AFTER_SOURCE,
	OP_ARCHIVE_LIST,
	OP_ARCHIVE_PROGRAMS_ONLY,
	OP_ARCHIVE_SOURCES,
	OP_ARCHIVE_IGNORED,
};

struct op_archiving {
	struct op_source source;
	struct op_archive_request request;
	char *output;
	bool only_lists;
	struct op_session *session;
	struct op_archive_summary summary;
};

/* Writes the archive of `archiving->session`, by way of op_archiving_put(). */
typedef struct op_error *op_archive_former(struct op_archiving *archiving);

/* Read the words, open the session, and call `form`, or list the files. */
OP_MUST_CHECK struct op_error *op_archiving_run(poptContext words, bool for_oprofile_tool,
						op_archive_former *form);
OP_MUST_CHECK struct op_error *op_archiving_put(struct op_archiving *archiving,
						struct op_member_sink sink);

/* Hold back the signals that would leave a draft behind, until the end of the result's scope. */
#define OP_AUTO_SIGNALS OP_AUTO_CLEAR(op_signals_release) __attribute__((unused))
sigset_t op_signals_hold(void);
void op_signals_release(sigset_t *before);

/* An error if one of them has come. */
OP_MUST_CHECK struct op_error *op_signals_check(void);

#endif
