/* The layout of a flame graph in character cells, with a cursor and a zoom. The root is on top. */
#pragma once

#include "view/call_tree.h"
#include "view/function_search.h"

struct flame_box {
	struct call_node *node; /* NULL for siblings that are each narrower than a cell */
	int depth, x, width;
};

/* It names a frame in later profiles. */
struct flame_place {
	call_path path;
	struct function_name function;
};

struct flame {
	struct call_tree tree;
	struct call_node *cursor;
	struct call_node *zoom; /* It has the whole width, as have its ancestors. */
	int width;
	VEC(struct flame_box) boxes; /* each row's from left to right */
	int rows;                    /* that the boxes take */
	bool has_more_rows;
	/* These outlast a profile, and also one that lacks the frames. */
	struct flame_place cursor_place, zoom_place;
	call_path way_back; /* where the cursor began to go up */
};

void flame_set_profile(struct flame *flame, const struct profile *profile, bool folds_kernel);
void flame_done(struct flame *flame);

/* Makes the boxes of the first `rows` rows. A cursor on a frame that has none goes to its caller.
 */
void flame_lay_out(struct flame *flame, int width, int rows);

/* Zooms out or in only as far as it takes to show the frame. */
void flame_select(struct flame *flame, struct call_node *node);

/* Zooms out, and selects the frame. If it is too narrow, it zooms in, or else selects the root. */
void flame_reveal(struct flame *flame, struct call_node *node, bool may_zoom);

/* Going down retraces the way up, and otherwise takes the widest callee. */
void flame_move_down(struct flame *flame, long rows);
void flame_move_right(struct flame *flame, bool right);

void flame_zoom_in(struct flame *flame);

/* Goes out to the nearest caller that is wider. Returns false if the graph was not zoomed. */
bool flame_zoom_out(struct flame *flame);
void flame_zoom_to(struct flame *flame, struct call_node *node);
