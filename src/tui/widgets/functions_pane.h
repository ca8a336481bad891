/* The views of one profile: a flame graph, a list, callers and callees, and a function's source. */
#pragma once

#include "tui/action.h"
#include "tui/widgets/call_lines.h"
#include "tui/widgets/flame_graph.h"
#include "tui/widgets/function_list.h"
#include "tui/widgets/source_view.h"

enum pane_view {
	VIEW_LIST,
	VIEW_FLAME,
	VIEW_TREE,
};

struct functions_pane {
	const struct profile *profile; /* NULL while there are no samples */
	enum pane_view view;           /* the one that gets the keys, unless the source is open */
	enum pane_view before_tree;
	/* All views follow this function. Until the user picks one, they follow the list's first.
	 */
	struct function_name picked;
	struct function_list list;
	struct flame_graph graph;
	struct call_outline outline;
	struct scroller outline_scroller;
	VEC(struct function_name) walked; /* the functions that the tree was on before */
	/* A view is brought up to date only when it is drawn or gets a key. */
	bool graph_is_behind, outline_is_behind;
	struct source_view source;
	struct function_search search;
	bool typing; /* the text to search for */
	bool shows_kernel_frames;
};

/* The profile must last until the next call. It may be NULL. */
void functions_set_profile(struct functions_pane *pane, const struct profile *profile);

/* Forgets the selection and the zoom, for samples of something else. Settings stay. */
void functions_start_afresh(struct functions_pane *pane);
void functions_done(struct functions_pane *pane);

/* Escape is ignored when the pane has nothing left to close. */
struct action functions_key(struct functions_pane *pane, struct key key);
void functions_draw(struct functions_pane *pane, struct area area);

/* Draws the search's prompt, or the whole name of what is selected. */
void functions_draw_footer(struct functions_pane *pane, struct pen line);

/* Returns a descriptor that is readable when the pane should be drawn again, or -1. */
int functions_fd(const struct functions_pane *pane);
