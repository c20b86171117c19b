/* Where a report goes: stdout, or a file that appears only once it is complete. */
#ifndef OP_UTILS_OUTPUT_H
#define OP_UTILS_OUTPUT_H

#include <stdio.h>

#include "libop/base/error.h"

struct op_output {
	FILE *stream;
	const char *path;
	char *target; /* the file that `path` leads to */
	char *draft;
};

/* `output` starts zeroed, and borrows `path`; NULL or "-" is stdout. */
OP_MUST_CHECK struct op_error *op_output_open(struct op_output *output, const char *path);
OP_MUST_CHECK struct op_error *op_output_finish(struct op_output *output);

/* Release it, and remove what was not finished. */
void op_output_abandon(struct op_output *output);

/*
 * A closed pipe ends the program at once, and silently. Where that would leave files behind, defer
 * it: writes then only fail, and the end comes when it is heeded, after the command has cleaned up.
 */
void op_closed_pipe_defer(void);
void op_closed_pipe_heed(void);

#endif
