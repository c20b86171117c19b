/* Moving samples to the methods that were announced after them. Private to libop/session. */
#ifndef OP_SESSION_BINDINGS_H
#define OP_SESSION_BINDINGS_H

#include "libop/session/reader.h"

/* Rewrite the frames and counts. The last binding of a place counts, and is not bound further. */
OP_MUST_CHECK struct op_error *op_bindings_apply(struct op_session *session);

#endif
