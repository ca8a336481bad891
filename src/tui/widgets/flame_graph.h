/* Draws a flame graph, under a title line. */
#pragma once

#include "tui/widgets/pane_rows.h"
#include "view/flame.h"

struct flame_graph {
	struct flame flame;
	int top, height;  /* the rows that were last drawn */
	int most_rows;    /* It only grows, so that what is drawn below the graph stays in place. */
	bool ignores_ipc; /* Frames are coloured by kind, even if the profile has IPC. */
};

/* Takes the lines that it needs from the top of `area`, but at most `most_lines`. */
void flame_graph_draw(struct flame_graph *graph, const struct profile_look *look, struct area *area,
		      int most_lines);

/* Returns the frame that a CLICK_FRAME is on, or NULL. */
struct call_node *flame_graph_clicked(struct flame_graph *graph, struct key key);
