/* Reading a long run of numbers. Private to libop/session. */
#ifndef OP_SESSION_VARINTS_H
#define OP_SESSION_VARINTS_H

#include "libop/base/cursor.h"

/* What `count` calls of op_cursor_varint() would give, several times as fast. */
void op_varints_read(struct op_cursor *in, uint64_t *values, size_t count);

#endif
