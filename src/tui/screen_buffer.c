#include "tui/screen_buffer.h"

#include <curses.h>
#include <string.h>
#include <sys/param.h>

#include "util/alloc.h"
#include "util/utf8.h"

/* A cell holds a style above a character. A plain blank is 0, so that clearing is cheap. */
typedef uint32_t screen_cell;

#define STYLE_SHIFT 24
#define CHARACTER_MASK ((1U << STYLE_SHIFT) - 1)
#define SECOND_HALF CHARACTER_MASK /* of a wide character */
#define CHUNK 256

static struct {
	screen_cell *drawn, *shown;
	int height, width;
} screen;

static screen_cell cell_of(enum style style, uint32_t character)
{
	return (uint32_t)style << STYLE_SHIFT | (character ^ ' ');
}

static uint32_t character_of(screen_cell cell)
{
	return (cell & CHARACTER_MASK) ^ ' ';
}

static enum style style_of(screen_cell cell)
{
	return (enum style)(cell >> STYLE_SHIFT);
}

static void fit_terminal(void)
{
	if (screen.drawn && screen.height == LINES && screen.width == COLS)
		return;
	screen_buffer_forget();
	screen.height = LINES;
	screen.width = COLS;
	screen.drawn = xcalloc((size_t)LINES * (size_t)COLS, sizeof(screen_cell));
	screen.shown = xcalloc((size_t)LINES * (size_t)COLS, sizeof(screen_cell));
	erase();
}

/* NULL if that place is off the screen. */
static screen_cell *line_at(int y, int x)
{
	fit_terminal();
	if (y < 0 || y >= screen.height || x < 0 || x >= screen.width)
		return NULL;
	return screen.drawn + (ptrdiff_t)y * screen.width;
}

/* What is written before or from `x` would leave half of a wide character that lies across it. */
static void blank_across(screen_cell *line, int x)
{
	if (x > 0 && x < screen.width && character_of(line[x]) == SECOND_HALF)
		line[x - 1] = line[x] = cell_of(style_of(line[x]), ' ');
}

/* The same for the end of what has just been written. */
static void blank_leftover(screen_cell *line, int x)
{
	if (x < screen.width && character_of(line[x]) == SECOND_HALF)
		line[x] = cell_of(style_of(line[x]), ' ');
}

int screen_buffer_put(int y, int x, int end, enum style style, const char *text)
{
	screen_cell *line = *text && x < end ? line_at(y, x) : NULL;

	if (!line)
		return MAX(x, MIN(x + display_width(text), end));
	end = MIN(end, screen.width);
	blank_across(line, x);
	while (*text && x < end) {
		int width;
		uint32_t character = display_next(&text, &width);

		/* Zero-width characters are dropped: terminals disagree on them. */
		if (width)
			line[x] = cell_of(style, x + width <= end ? character : ' ');
		if (width > 1 && x + 1 < end)
			line[++x] = cell_of(style, SECOND_HALF);
		x += width > 0;
	}
	blank_leftover(line, x);
	return x;
}

void screen_buffer_fill(int y, int x, int end, enum style style, const char *glyph)
{
	screen_cell *line = x < end ? line_at(y, x) : NULL;
	int width;

	if (!line)
		return;
	screen_cell cell = cell_of(style, display_next(&glyph, &width));

	blank_across(line, x);
	for (end = MIN(end, screen.width); x < end; x++)
		line[x] = cell;
	blank_leftover(line, end);
}

/* Gives ncurses changed cells of one style from `x` on, and returns the column after them. */
static int show_run(int y, int x, const screen_cell *drawn, const screen_cell *shown)
{
	enum style style = style_of(drawn[x]);
	wchar_t characters[CHUNK];
	int count = 0;

	move(y, x);
	for (; x < screen.width; x++) {
		if (character_of(drawn[x]) == SECOND_HALF)
			continue;
		if (drawn[x] == shown[x] || style_of(drawn[x]) != style || count == CHUNK)
			break;
		characters[count++] = (wchar_t)character_of(drawn[x]);
	}
	theme_use(style);
	addnwstr(characters, count);
	return x;
}

void screen_buffer_show(void)
{
	fit_terminal();
	size_t line_size = (size_t)screen.width * sizeof(screen_cell);

	for (int y = 0; y < screen.height; y++) {
		screen_cell *drawn = screen.drawn + (ptrdiff_t)y * screen.width;
		screen_cell *shown = screen.shown + (ptrdiff_t)y * screen.width;

		if (memcmp(drawn, shown, line_size) != 0) {
			for (int x = 0; x < screen.width;)
				x = drawn[x] == shown[x] ? x + 1 : show_run(y, x, drawn, shown);
			memcpy(shown, drawn, line_size);
		}
		memset(drawn, 0, line_size);
	}
	refresh();
}

void screen_buffer_forget(void)
{
	free(screen.drawn);
	free(screen.shown);
	screen.drawn = screen.shown = NULL;
}
