/* The program's side of shell completion. The scripts beside this know no command or option. */
#ifndef OP_COMPLETION_COMPLETE_H
#define OP_COMPLETION_COMPLETE_H

#include "libop/base/error.h"

/*
 * `words` is a command line up to the word at the cursor, which may be empty. Prints one of:
 *
 *     words        then a line for each that could stand there: the word, a tab and a description
 *     files        or, if the word is --option=VALUE, in its value
 *     folders      the same
 *     command N    a command of its own starts at word N, counted from 0
 */
OP_MUST_CHECK struct op_error *op_complete(int count, const char *const *words);

#endif
