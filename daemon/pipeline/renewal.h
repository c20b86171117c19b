/*
 * Carrying the modules into the next session of a series. Those that are mapped go on, with their
 * files and tables. All else is freed, so that memory follows the live processes.
 */
#ifndef OP_PIPELINE_RENEWAL_H
#define OP_PIPELINE_RENEWAL_H

#include "daemon/pipeline/modules.h"

/* Set `goes_on` in each. */
void op_modules_choose_survivors(struct op_modules *modules);

/*
 * Free the other modules, and every site and rule. The pool is replaced, and `*old` gets the one
 * before, for the caller to copy from and free.
 */
OP_MUST_CHECK struct op_error *op_modules_renew(struct op_modules *modules, struct op_pool *old);

/* Point `*text`, which may be NULL, to a copy in the present pool. */
OP_MUST_CHECK struct op_error *op_modules_carry_text(struct op_modules *modules, const char **text);

#endif
