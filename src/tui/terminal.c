#include "tui/terminal.h"

#include <curses.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include "tui/screen_buffer.h"
#include "tui/terminal_output.h"
#include "util/text.h"

/* It comes last, because it makes macros of common words such as "columns". */
#include <term.h>

#define ESCAPE_DELAY_MS 25

static SCREEN *screen;
static FILE *keys;
static struct termios saved_modes;
static char reset_sequence[256];

static int add_to_reset_sequence(int byte)
{
	text_append(reset_sequence, sizeof(reset_sequence), "%c", byte);
	return byte;
}

/*
 * Prepares what endwin would send, because a signal handler cannot call endwin.
 * tputs removes the padding marks, such as vt100's $<2>.
 */
static void prepare_reset_sequence(void)
{
	static const char *const names[] = { "sgr0", "el", "cnorm", "rmkx", "rmcup" };
	const char *to_last_line = tiparm(terminal_capability("cup"), screen_height() - 1, 0);

	text_copy(reset_sequence, sizeof(reset_sequence), has_mouse() ? "\033[?1006;1000l" : "");
	if (to_last_line)
		tputs(to_last_line, 1, add_to_reset_sequence);
	for (size_t i = 0; i < ARRAY_LEN(names); i++)
		tputs(terminal_capability(names[i]), 1, add_to_reset_sequence);
}

static int count_colours(void)
{
	return *terminal_capability("setaf") && *terminal_capability("setab") ? tigetnum("colors")
									      : 0;
}

static void terminal_resize(void)
{
	struct winsize size;

	/* Ask the terminal itself, because ncurses ignores resizes if COLUMNS is exported. */
	if (!ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) && size.ws_row && size.ws_col)
		screen_buffer_resize(size.ws_row, size.ws_col);
	screen_buffer_repaint();
	prepare_reset_sequence();
}

bool terminal_open(int input, struct error *error)
{
	const char *type = getenv("TERM");

	tcgetattr(STDOUT_FILENO, &saved_modes);
	keys = input == STDIN_FILENO ? stdin : fdopen(input, "r");
	screen = keys && type && *type ? newterm(NULL, stdout, keys) : NULL;
	if (!screen || !*terminal_capability("cup")) {
		terminal_close();
		return fail(
			error,
			"cannot draw on a terminal of type \"%s\" (set TERM=xterm, or print frames with -b)",
			type ? type : "");
	}
	cbreak();
	noecho();
	nonl();
	curs_set(0);
	keypad(stdscr, TRUE);
	nodelay(stdscr, TRUE);
	leaveok(stdscr, TRUE);
	typeahead(-1);
	set_escdelay(ESCAPE_DELAY_MS);
	/* Ask for every event: after one that is masked out, ncurses blocks until the next key. */
	mousemask(ALL_MOUSE_EVENTS | REPORT_MOUSE_POSITION, NULL);
	mouseinterval(0);
	theme_start(count_colours());
	refresh();
	screen_buffer_resize(LINES, COLS);
	terminal_resize();
	return true;
}

/* Restores the terminal until the next refresh. */
static void terminal_release(void)
{
	if (screen && !isendwin())
		endwin();
}

void terminal_close(void)
{
	terminal_release();
	if (screen)
		delscreen(screen);
	screen = NULL;
	screen_buffer_free();
}

bool terminal_handle_signals(struct signals signals, const struct pollfd *keyboard)
{
	if (signals.ending || keyboard_is_gone(keyboard))
		return false;
	if (signals.suspend) {
		terminal_release();
		signals_suspend();
	}
	if (signals.resized || signals.suspend)
		terminal_resize();
	return true;
}

void terminal_restore_modes(void)
{
	if (screen)
		tcsetattr(STDOUT_FILENO, TCSANOW, &saved_modes);
}

void terminal_rescue(void)
{
	if (screen && write(STDOUT_FILENO, reset_sequence, strlen(reset_sequence)) >= 0)
		terminal_restore_modes();
}
