/*
 * Keeps what the pens have drawn on each line, and gives ncurses only the lines that differ from
 * the last drawing. Most rows are of sleeping tasks, and ncurses is slow to find that out itself.
 */
#pragma once

#include "tui/theme.h"

/* A run of cells in one style. */
struct run {
	int x, cells;
	enum style style;
	int repeated; /* If it is not 0, the text is one character, which fills all the cells. */
	int length;   /* of the text, in bytes */
};

/* The text is untrusted, and must fit the run's cells. Later runs cover earlier ones. */
void display_list_add(int y, struct run run, const char *text);

/* Updates the terminal, and starts the next drawing on a blank screen. */
void display_list_show(void);

/* Call this when ncurses may have lost what it was given, as in a resize. It frees all memory. */
void display_list_forget(void);
