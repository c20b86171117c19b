/*
 * What is left of a process's mappings after records were lost, where it cannot be asked again.
 * The lost ones may have told of other code at the same addresses.
 */
#ifndef OP_PIPELINE_DOUBT_H
#define OP_PIPELINE_DOUBT_H

#include "daemon/pipeline/unwinder/unwind.h"

/* Take the names from the libraries that `dlclose` could have unloaded. */
OP_MUST_CHECK struct op_error *op_doubt_libraries(struct op_space *space,
						  struct op_modules *modules, const char *program);

/* Whether it has a program at fixed addresses, where one that an exec brought would lie too. */
bool op_doubt_has_fixed_program(const struct op_space *space);

/* Whether it passes through a file at a random address, which an exec would have moved. */
bool op_doubt_rules_out_exec(const struct op_unwound *stack);

#endif
