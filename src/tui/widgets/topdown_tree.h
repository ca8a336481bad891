/* Draws a row's top-down tree: the verdict, the nodes with their bars, and one explanation. */
#pragma once

#include "tui/context.h"
#include "tui/pen.h"
#include "view/topdown_path.h"

struct topdown_line {
	size_t node;
	bool open;
};

typedef VEC(struct topdown_line) topdown_lines;

struct topdown_view {
	const struct topdown *tree;
	const struct value *values; /* one for each node */
	const struct topdown_choice *choices;
	const topdown_lines *lines;
	size_t cursor; /* a line */
	size_t *top;   /* the first line on show, which drawing adjusts */
};

/* `title` is what is left of the page's first line. A click on a node gives CLICK_LINE. */
void topdown_tree_draw(const struct topdown_view *view, const struct shared_state *shared,
		       const struct row *row, struct pen title, struct area area);
