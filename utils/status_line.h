/*
 * A line of status at the foot of the terminal on stderr. The rows above scroll by themselves, so
 * that the workload's output and the status never mix. A zeroed one is not shown.
 */
#ifndef OP_UTILS_STATUS_LINE_H
#define OP_UTILS_STATUS_LINE_H

#include <stdbool.h>

/* Gives all the rows back to scrolling, and clears what is under the cursor. */
#define OP_STATUS_LINE_RESET "\0337\033[r\0338\033[J"

struct op_status_line {
	unsigned rows; /* of the terminal when it was last shown; 0 while it is not */
};

/* Whether stderr is a terminal that can have one. */
bool op_status_line_is_possible(void);

/* False while we are in the background, or a program such as a pager has taken the terminal. */
bool op_terminal_is_free(void);

/* It stays hidden while the terminal is not free. */
void op_status_line_show(struct op_status_line *line, const char *text);
void op_status_line_hide(struct op_status_line *line);

#endif
