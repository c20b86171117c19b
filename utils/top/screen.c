#include "config.h"

#include "utils/top/screen.h"

#ifdef HAVE_NCURSESW

#include "libop/base/cleanup.h"
#include "utils/text.h"

/* Last, since they make macros of common words. */
#include <curses.h>
#include <term.h>

enum {
	ESCAPE = 0x1b,
	DELETE = 0x7f,
	REDRAW = 'L' & 0x1f,
	ESCAPE_DELAY_MS = 50,
};

struct op_screen {
	FILE *stream; /* for both directions; NULL to use the standard ones */
	SCREEN *curses;
	bool has_colour;
};

static struct op_error *refuse(const char *why)
{
	return op_error_remedy(op_error_new(OP_EUNSUPPORTED, "top %s", why),
			       "'opsis report' works anywhere, also during a recording");
}

static FILE *output_of(const struct op_screen *screen)
{
	return screen->stream ?: stdout;
}

static struct op_error *check_type(const struct op_screen *screen)
{
	int found;

	if (setupterm(NULL, fileno(output_of(screen)), &found) != OK)
		return refuse("does not know the terminal that TERM names");
	bool can_move = cursor_address;
	del_curterm(cur_term);
	return can_move ? NULL : refuse("cannot draw on the terminal that TERM names");
}

OP_DEFINE_AUTO(struct op_screen *, op_screen_close);

struct op_error *op_screen_open(struct op_screen **out)
{
	OP_AUTO(op_screen_close) struct op_screen *screen = calloc(1, sizeof(*screen));

	OP_TRY_ALLOC(screen);
	if ((!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO)) &&
	    !(screen->stream = fopen("/dev/tty", "r+e")))
		return refuse("needs a terminal");
	OP_TRY(check_type(screen));
	*out = OP_TAKE(screen);
	return NULL;
}

struct op_error *op_screen_enter(struct op_screen *screen)
{
	/* With these set, ncurses would not follow the window. */
	unsetenv("LINES");
	unsetenv("COLUMNS");
	OP_TRY_ALLOC(screen->curses = newterm(NULL, output_of(screen), screen->stream ?: stdin));
	cbreak();
	noecho();
	keypad(stdscr, TRUE);
	nodelay(stdscr, TRUE);
	set_escdelay(ESCAPE_DELAY_MS);
	curs_set(0);
	const char *no_colour = getenv("NO_COLOR");
	if (!(no_colour && *no_colour) && start_color() == OK && use_default_colors() == OK) {
		init_pair(OP_LOOK_ASIDE, COLOR_CYAN, -1);
		init_pair(OP_LOOK_WARM, COLOR_YELLOW, -1);
		init_pair(OP_LOOK_HOT, COLOR_RED, -1);
		screen->has_colour = true;
	}
	return NULL;
}

void op_screen_close(struct op_screen *screen)
{
	if (!screen)
		return;
	if (screen->curses) {
		endwin();
		delscreen(screen->curses);
	}
	if (screen->stream)
		fclose(screen->stream);
	free(screen);
}

int op_screen_input(const struct op_screen *screen)
{
	return fileno(screen->stream ?: stdin);
}

int op_screen_next_key(struct op_screen *screen)
{
	static const int meanings[][2] = {
		{ ERR, OP_KEY_NONE },
		{ KEY_UP, OP_KEY_UP },
		{ 'k', OP_KEY_UP },
		{ KEY_DOWN, OP_KEY_DOWN },
		{ 'j', OP_KEY_DOWN },
		{ KEY_PPAGE, OP_KEY_PAGE_UP },
		{ KEY_NPAGE, OP_KEY_PAGE_DOWN },
		{ KEY_HOME, OP_KEY_HOME },
		{ KEY_END, OP_KEY_END },
		{ KEY_ENTER, OP_KEY_ENTER },
		{ KEY_RIGHT, OP_KEY_ENTER },
		{ '\n', OP_KEY_ENTER },
		{ KEY_LEFT, OP_KEY_BACK },
		{ KEY_BACKSPACE, OP_KEY_BACK },
		{ DELETE, OP_KEY_BACK },
		{ ESCAPE, OP_KEY_BACK },
	};
	int key = getch();

	(void)screen;
	if (key == REDRAW)
		clearok(curscr, TRUE);
	for (size_t i = 0; i < OP_COUNT_OF(meanings); i++)
		if (meanings[i][0] == key)
			return meanings[i][1];
	return key;
}

struct op_screen_size op_screen_begin(struct op_screen *screen)
{
	(void)screen;
	erase();
	return (struct op_screen_size){ (size_t)LINES, (size_t)COLS };
}

void op_screen_put(struct op_screen *screen, size_t row, const char *text, enum op_look look)
{
	static const attr_t attributes[] = { [OP_LOOK_PLAIN] = A_NORMAL,
					     [OP_LOOK_HEADING] = A_BOLD,
					     [OP_LOOK_HOT] = A_BOLD,
					     [OP_LOOK_BAR] = A_REVERSE };

	bool is_coloured = screen->has_colour && look >= OP_LOOK_ASIDE && look <= OP_LOOK_HOT;

	if (row >= (size_t)LINES)
		return;
	mvaddnstr((int)row, 0, text, (int)op_text_fitting_size(text, (size_t)COLS));
	mvchgat((int)row, 0, -1, attributes[look], (short)(is_coloured ? look : 0), NULL);
}

void op_screen_show(struct op_screen *screen)
{
	(void)screen;
	refresh();
}

#endif
