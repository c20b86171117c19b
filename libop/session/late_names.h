/* Naming a session's stripped images from debug files that the recorder did not have. */
#ifndef OP_SESSION_LATE_NAMES_H
#define OP_SESSION_LATE_NAMES_H

#include "libop/session/reader.h"

/*
 * Improve the symbols, in memory, of each image that has a sample or a frame with no name, or set
 * its `why_unnamed`. Other images, and those that have that already, cost no file access.
 * Errors: OP_ENOMEM.
 */
OP_MUST_CHECK struct op_error *op_session_name_late(struct op_session *session);

#endif
