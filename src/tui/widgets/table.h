/* A list of rows with a header and a cursor. */
#pragma once

#include "tui/pen.h"
#include "view/layout.h"

struct table {
	struct view_options options;
	struct listing listing;
	struct layout layout;
	struct area rows_area; /* as last drawn */
	size_t top, cursor;
	row_key selected; /* 0 until the user picks a row: the cursor then keeps its place */
	bool following;
	size_t columns_skipped;
	int command_skipped;
};

/* The cursor stays with its row while that is in sight, and anywhere when following. */
void table_relist(struct table *table, const struct frame *frame);
void table_draw(struct table *table, const struct frame *frame, struct area area);
void table_done(struct table *table);

const struct row *table_row(const struct table *table);
void table_select(struct table *table, size_t line);
void table_move(struct table *table, long lines);
void table_scroll_sideways(struct table *table, bool right);
void table_fold(struct table *table, bool collapse);
