/* Keeps what the pens have drawn, and sends only the cells that differ from the last drawing. */
#pragma once

#include <stdio.h>

#include "tui/theme.h"

void screen_buffer_resize(int height, int width);
int screen_height(void);
int screen_width(void);

/*
 * Writes the whole characters that fit before column `end`, and returns the column after them.
 * The text is untrusted. If it is cut, a blank stands for a wide character that only half fits.
 */
int screen_buffer_put(int y, int x, int end, enum style style, const char *text);

/* Fills the columns from `x` up to `end` with a character that is one cell wide. */
void screen_buffer_fill(int y, int x, int end, enum style style, const char *glyph);

/* Copies those columns from the line above. No wide character may lie across either end. */
void screen_buffer_copy_above(int y, int x, int end);

/* Updates the terminal, and starts the next drawing on a blank screen. */
void screen_buffer_show(void);

/* Makes the next drawing clear the terminal and send every cell. */
void screen_buffer_repaint(void);

/* Prints the text that is on the terminal, without the blanks that end its lines. */
void screen_buffer_print(FILE *file);
void screen_buffer_free(void);
