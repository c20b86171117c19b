/* Words that can be pasted into a shell. */
#ifndef OP_BASE_SHELL_H
#define OP_BASE_SHELL_H

#include "libop/base/pool.h"

/* `word` itself, or a quoted copy in `pool`; NULL when memory runs out. */
const char *op_shell_quote(struct op_pool *pool, const char *word);

#endif
