/* Adding one session to another. */
#ifndef OP_SESSION_COPY_H
#define OP_SESSION_COPY_H

#include "libop/session/reader.h"
#include "libop/session/writer.h"

/*
 * Write all of `session`, opened with OP_READ_REGIONS, as further runs, and flush. Events of one
 * name become one, and so do images that are known to be the same.
 */
OP_MUST_CHECK struct op_error *op_session_copy(const struct op_session *session,
					       struct op_writer *writer);

#endif
