/* A session that OProfile wrote, read in place. Nothing of it is changed. */
#ifndef OP_IMPORT_OPROFILE_SESSION_H
#define OP_IMPORT_OPROFILE_SESSION_H

#include "libop/image/search.h"
#include "libop/session/reader.h"

/* Whether `folder` holds sample files, as samples/current does. */
bool op_oprofile_session_is_at(const char *folder);

/*
 * Read them all into a session in memory, of one run. Arcs need OP_READ_TIMELINE.
 * Errors name the file: OP_ECORRUPT, OP_EUNSUPPORTED, OP_ESYSTEM.
 */
OP_MUST_CHECK struct op_error *op_oprofile_session_open(const char *folder,
							struct op_search *search,
							enum op_session_detail detail,
							struct op_session **session);

#endif
