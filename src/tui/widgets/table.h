/* A list of rows with a header and a cursor. */
#pragma once

#include "tui/action.h"
#include "tui/keys.h"
#include "view/baseline.h"
#include "view/layout.h"
#include "view/tags.h"
#include "view/trends.h"

struct table {
	struct view_options options;
	struct listing listing;
	struct layout layout;
	const struct baseline *baseline; /* While it is set, cells show changes from it. */
	struct area rows_area;           /* as last drawn */
	size_t top, cursor;
	row_key selected; /* While this is 0, the cursor stays on its line and follows no row. */
	bool following;
	bool cursor_is_away; /* The cursor is on a line that the page draws, and on no row. */
	size_t columns_skipped;
	int command_skipped;
	bool scrolls_to_end;      /* when it is next drawn */
	int name_width;           /* what namesakes that ran have needed; it never shrinks */
	char search[FILTER_SIZE]; /* Its matches are marked, or else the filter's. */
	const struct tags *tags;
	const struct trends *history; /* If it is set, each row's bar is followed by its past. */
};

/* The cursor moves with its row while that is visible, or always if `following` is set. */
void table_relist(struct table *table, const struct frame *frame);
void table_draw(struct table *table, const struct frame *frame, struct area area);
void table_done(struct table *table);

const struct row *table_row(const struct table *table);
void table_select(struct table *table, size_t line);
void table_move(struct table *table, long lines);
void table_fold(struct table *table, bool collapse);

/* Opens every branch if any is closed, and otherwise closes those below the roots. */
void table_fold_all(struct table *table);
void table_toggle_command_lines(struct table *table);
void table_sort_by(struct table *table, const char *column);

/* Returns false if the text is in no row. A direction of 0 tries the current row first. */
bool table_search(struct table *table, const char *text, int direction);

/* Ends the search and the filter. Returns whether there was a filter. */
bool table_clear_search(struct table *table);

/* Handles the keys that all tables share. They are htop's wherever htop has the action. */
struct action table_key(struct table *table, const struct plan *plan, struct key key);

/* Selects the clicked row, or returns the key that the click stands for. */
struct key table_click(struct table *table, int y, int x);
