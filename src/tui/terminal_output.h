/*
 * Writes to the terminal with terminfo's control sequences. Spelling one out is slow, and curses
 * would do so at every use, so here each is spelled once and kept.
 */
#pragma once

#include "tui/theme.h"

/* A sequence by its terminfo name. It is empty if the terminal has none. */
const char *terminal_capability(const char *name);

/* Call this each time that the terminal has been cleared. */
void terminal_output_start(int height, int width);
void terminal_output_done(void);

/* Writes a character that is `width` cells wide. */
void terminal_output_put(int y, int x, enum style style, uint32_t character, int width);

/* Blanks the line from `x` on. Returns false if the terminal cannot. */
bool terminal_output_erase(int y, int x);

/* Sends what was written, and leaves the terminal in the plain style that curses expects. */
void terminal_output_flush(void);
