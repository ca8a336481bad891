/* The COMMAND cells of the rows that are in sight. */
#pragma once

#include "tui/pen.h"
#include "view/command_text.h"
#include "view/listing.h"

struct command_cells {
	VEC(struct namesakes) namesakes; /* for each name that is in sight */
	const char *sought;
	bool with_arguments;
	struct {
		struct command command;
		int width;
		const char *fitted;
		char text[COMMAND_TEXT_SIZE];
	} latest; /* A pool of workers fills many rows with one command line. */
};

/* Finds the namesakes of `count` lines from `top` on. */
void command_cells_start(struct command_cells *cells, const struct listing *listing, size_t top,
			 size_t count);
void command_cells_done(struct command_cells *cells);

/* The row must be a task's. */
struct command command_cells_find(const struct command_cells *cells, const struct row *row);

/* As command_fit. The result lasts until the next call. */
const char *command_cells_fit(struct command_cells *cells, const struct row *row, bool whole,
			      int width);

/* Writes a text, and marks in it what a search matched. */
void draw_with_match(struct pen *pen, enum style style, const char *text, const char *sought);
