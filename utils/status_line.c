#include "utils/status_line.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#define SAVE_CURSOR "\0337"
#define RESTORE_CURSOR "\0338"
/* Down a row, which scrolls if the cursor is on the last, and up again. */
#define FREE_LAST_ROW "\033D\033[A"
#define SCROLL_ONLY_TO_ROW "\033[1;%ur"
#define SCROLL_ALL "\033[r"
#define CLEAR_ROW "\033[%u;1H\033[m\033[2K"
#define REVERSED(text) "\033[7m" text "\033[m"

bool op_status_line_is_possible(void)
{
	const char *kind = getenv("TERM");

	return isatty(STDERR_FILENO) && kind && strcmp(kind, "dumb") != 0;
}

bool op_terminal_is_free(void)
{
	struct termios modes;

	return tcgetpgrp(STDERR_FILENO) == getpgrp() && !tcgetattr(STDERR_FILENO, &modes) &&
	       (modes.c_lflag & ICANON);
}

static bool has_room(struct winsize *size)
{
	return op_terminal_is_free() && !ioctl(STDERR_FILENO, TIOCGWINSZ, size) &&
	       size->ws_row > 2 && size->ws_col > 1;
}

/* Each of these makes one write, so that the workload's output cannot come in the middle. */

void op_status_line_show(struct op_status_line *line, const char *text)
{
	struct winsize size;
	bool is_free = has_room(&size);

	if (!is_free || size.ws_row != line->rows)
		op_status_line_hide(line);
	if (!is_free)
		return;
	fprintf(stderr,
		"%s" SAVE_CURSOR SCROLL_ONLY_TO_ROW CLEAR_ROW REVERSED("%.*s") RESTORE_CURSOR,
		line->rows ? "" : FREE_LAST_ROW, size.ws_row - 1U, size.ws_row, size.ws_col - 1,
		text);
	line->rows = size.ws_row;
}

void op_status_line_hide(struct op_status_line *line)
{
	struct winsize size;

	/* After a resize there is no telling which row it is on. */
	if (line->rows && has_room(&size))
		fputs(OP_STATUS_LINE_RESET, stderr);
	else if (line->rows)
		fprintf(stderr, SAVE_CURSOR SCROLL_ALL CLEAR_ROW RESTORE_CURSOR, line->rows);
	line->rows = 0;
}
