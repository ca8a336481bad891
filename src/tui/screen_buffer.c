#include "tui/screen_buffer.h"

#include <curses.h>
#include <string.h>
#include <sys/param.h>

#include "tui/terminal_output.h"
#include "util/alloc.h"
#include "util/utf8.h"

/* A cell holds a style above a character. A plain blank is 0, so that clearing is cheap. */
typedef uint32_t screen_cell;

#define STYLE_SHIFT 24
#define CHARACTER_MASK ((1U << STYLE_SHIFT) - 1)
#define SECOND_HALF CHARACTER_MASK /* of a wide character */
#define KNOWN_GLYPHS 61

static struct {
	screen_cell *drawn, *shown;
	int height, width;
	bool needs_repaint;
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

void screen_buffer_resize(int height, int width)
{
	screen.needs_repaint = true;
	if (screen.drawn && screen.height == height && screen.width == width)
		return;
	screen_buffer_free();
	screen.height = height;
	screen.width = width;
	screen.drawn = xcalloc((size_t)height * (size_t)width, sizeof(screen_cell));
	screen.shown = xcalloc((size_t)height * (size_t)width, sizeof(screen_cell));
}

int screen_height(void)
{
	return screen.height;
}

int screen_width(void)
{
	return screen.width;
}

/* NULL if that place is off the screen. */
static screen_cell *line_at(int y, int x)
{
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

/* Bars and graphs use a few glyphs hundreds of times, and decoding one is slow. */
static uint32_t character_of_glyph(const char *glyph)
{
	static struct {
		uint32_t bytes, character;
	} known[KNOWN_GLYPHS];
	uint32_t bytes = 0;
	int width;

	for (const char *at = glyph; *at; at++)
		bytes = bytes << 8 | (unsigned char)*at;
	__typeof__(*known) *entry = &known[bytes % KNOWN_GLYPHS];

	if (entry->bytes != bytes) {
		entry->bytes = bytes;
		entry->character = display_next(&glyph, &width);
	}
	return entry->character;
}

void screen_buffer_fill(int y, int x, int end, enum style style, const char *glyph)
{
	screen_cell *line = x < end ? line_at(y, x) : NULL;

	if (!line)
		return;
	screen_cell cell = cell_of(style, character_of_glyph(glyph));

	blank_across(line, x);
	for (end = MIN(end, screen.width); x < end; x++)
		line[x] = cell;
	blank_leftover(line, end);
}

void screen_buffer_copy_above(int y, int x, int end)
{
	screen_cell *line = y > 0 && x < end ? line_at(y, x) : NULL;

	if (line)
		memcpy(line + x, line + x - screen.width,
		       (size_t)(MIN(end, screen.width) - x) * sizeof(*line));
}

/* Writing one cell between two that have changed is shorter than moving over it. */
static bool is_small_gap(const screen_cell *drawn, const screen_cell *shown, int x)
{
	return x > 0 && x + 1 < screen.width && drawn[x - 1] != shown[x - 1] &&
	       drawn[x + 1] != shown[x + 1] && style_of(drawn[x]) == style_of(drawn[x - 1]);
}

static void show_line(int y, const screen_cell *drawn, const screen_cell *shown)
{
	int blank_from = screen.width;

	while (blank_from && !drawn[blank_from - 1])
		blank_from--;
	for (int x = 0; x < screen.width; x++) {
		if ((drawn[x] == shown[x] && !is_small_gap(drawn, shown, x)) ||
		    character_of(drawn[x]) == SECOND_HALF)
			continue;
		if (x >= blank_from && terminal_output_erase(y, x))
			return;
		bool wide = x + 1 < screen.width && character_of(drawn[x + 1]) == SECOND_HALF;

		terminal_output_put(y, x, style_of(drawn[x]), character_of(drawn[x]), 1 + wide);
	}
}

/* Curses' own window is blank. Refreshing it also takes the terminal back after a suspension. */
static void clear_terminal(void)
{
	clearok(curscr, TRUE);
	refresh();
	/*
	 * Curses' windows take 28 bytes a cell and hold nothing, so they are cut to one column.
	 * COLS is therefore of no use. The height stays, so that endwin leaves the cursor on the
	 * last line.
	 */
	resize_term(screen.height, 1);
	refresh();
	memset(screen.shown, 0, (size_t)screen.height * (size_t)screen.width * sizeof(screen_cell));
	terminal_output_start(screen.height, screen.width);
	screen.needs_repaint = false;
}

void screen_buffer_show(void)
{
	size_t line_size = (size_t)screen.width * sizeof(screen_cell);

	if (screen.needs_repaint)
		clear_terminal();
	for (int y = 0; y < screen.height; y++) {
		screen_cell *drawn = screen.drawn + (ptrdiff_t)y * screen.width;
		screen_cell *shown = screen.shown + (ptrdiff_t)y * screen.width;

		if (memcmp(drawn, shown, line_size) != 0) {
			show_line(y, drawn, shown);
			memcpy(shown, drawn, line_size);
		}
		memset(drawn, 0, line_size);
	}
	terminal_output_flush();
}

void screen_buffer_repaint(void)
{
	screen.needs_repaint = true;
}

/* The pens have already made the text safe, and fit for the locale. */
void screen_buffer_print(FILE *file)
{
	for (int y = 0; y < screen.height; y++) {
		const screen_cell *line = screen.shown + (ptrdiff_t)y * screen.width;
		int length = screen.width;

		while (length && character_of(line[length - 1]) == ' ')
			length--;
		for (int x = 0; x < length; x++)
			if (character_of(line[x]) != SECOND_HALF)
				fprintf(file, "%lc", (wint_t)character_of(line[x]));
		putc('\n', file);
	}
}

void screen_buffer_free(void)
{
	free(screen.drawn);
	free(screen.shown);
	screen.drawn = screen.shown = NULL;
	screen.height = screen.width = 0;
	terminal_output_done();
}
