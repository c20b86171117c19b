/*
 * What a slow command is doing, on stderr if that is a terminal. It appears after a second in which
 * nothing was printed, and is drawn after the cursor, so that it never covers or moves other text.
 * A thread draws it, so the work itself need not take part. There is one for the program.
 */
#ifndef OP_UTILS_PROGRESS_H
#define OP_UTILS_PROGRESS_H

#include <stdio.h>

#include "libop/base/error.h"

/* Name the work from now on. Until it ends, op_progress_yield() must come before any printing. */
OP_PRINTF(1, 2) void op_progress_step(const char *format, ...);
void op_progress_end(void);

/* Show how far this step has come by the position of `fd` in its file. */
void op_progress_follow(int fd);

/* The rest of the work writes to `out`. Progress ends unless that is a file, which nobody sees. */
void op_progress_write_to(FILE *out);

/* Clear the way for text on `out`, which must then be flushed. */
void op_progress_yield(FILE *out);

/* Show `text` in place of the step, or with NULL the step again. */
void op_progress_interpose(const char *text);

#endif
