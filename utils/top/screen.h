/* The terminal, as rows of text and a source of keys. Only this knows of ncurses. */
#ifndef OP_TOP_SCREEN_H
#define OP_TOP_SCREEN_H

#include <stddef.h>

#include "libop/base/error.h"

/* A key is one of these, or a character. */
enum op_key {
	OP_KEY_NONE = -1,
	OP_KEY_UP = 0x1000,
	OP_KEY_DOWN,
	OP_KEY_PAGE_UP,
	OP_KEY_PAGE_DOWN,
	OP_KEY_HOME,
	OP_KEY_END,
	OP_KEY_ENTER,
	OP_KEY_BACK,
};

enum op_look {
	OP_LOOK_PLAIN,
	OP_LOOK_HEADING,
	OP_LOOK_ASIDE,
	OP_LOOK_WARM,
	OP_LOOK_HOT,
	OP_LOOK_BAR, /* the selected row, and the title */
};

struct op_screen;

/*
 * Find the terminal, and leave it as it is: standard input and output, or else /dev/tty.
 * Errors: OP_EUNSUPPORTED if there is none that will do.
 */
OP_MUST_CHECK struct op_error *op_screen_open(struct op_screen **screen);
/* Take it over, until it is closed. */
OP_MUST_CHECK struct op_error *op_screen_enter(struct op_screen *screen);
void op_screen_close(struct op_screen *screen);

/* Readable when there is a key. A change of size interrupts a poll, and comes as a key too. */
int op_screen_input(const struct op_screen *screen);
int op_screen_next_key(struct op_screen *screen);

struct op_screen_size {
	size_t rows, columns;
};

/* Start a picture, set its rows, and show it. `text` is escaped; what does not fit is cut off. */
struct op_screen_size op_screen_begin(struct op_screen *screen);
void op_screen_put(struct op_screen *screen, size_t row, const char *text, enum op_look look);
void op_screen_show(struct op_screen *screen);

#endif
