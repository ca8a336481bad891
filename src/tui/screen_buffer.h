/*
 * Keeps what the pens have drawn, and gives ncurses only the cells that differ from the last
 * drawing. Most rows are of sleeping tasks, and ncurses is slow to find that out itself.
 */
#pragma once

#include "tui/theme.h"

/*
 * Writes the whole characters that fit before column `end`, and returns the column after them.
 * The text is untrusted. If it is cut, a blank stands for a wide character that only half fits.
 */
int screen_buffer_put(int y, int x, int end, enum style style, const char *text);

/* Fills the columns from `x` up to `end` with a character that is one cell wide. */
void screen_buffer_fill(int y, int x, int end, enum style style, const char *glyph);

/* Updates the terminal, and starts the next drawing on a blank screen. */
void screen_buffer_show(void);

/* Call this when ncurses may have lost what it was given, as in a resize. It frees all memory. */
void screen_buffer_forget(void);
