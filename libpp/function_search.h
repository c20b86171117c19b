/* Finding functions by a name that someone typed. */
#ifndef OP_PP_FUNCTION_SEARCH_H
#define OP_PP_FUNCTION_SEARCH_H

#include "libpp/annotator.h"
#include "libpp/hot_functions.h"

/*
 * Narrow `hot`, which has one column, to the first of these that has samples, and arrange it:
 *   - the functions with that name, mangled or in any form that a report shows;
 *   - those that have it less their scope or clone suffix, in any case, or match it as a pattern;
 *   - the calls of such a function that were inlined. Then `*is_inlined` is set, and each function
 *     keeps only the samples in those calls.
 * The totals stay. Errors: OP_ENOTFOUND.
 */
OP_MUST_CHECK struct op_error *op_hot_functions_narrow(struct op_hot_functions *hot,
						       struct op_annotator *annotator,
						       const char *name, bool *is_inlined);

#endif
