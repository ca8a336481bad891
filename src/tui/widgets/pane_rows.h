/* What the views of the Functions pane share. */
#pragma once

#include "tui/keys.h"
#include "view/call_tree.h"
#include "view/function_search.h"

#define SHARE_WIDTH 8
#define IPC_WIDTH 7

struct profile_look {
	const struct profile *profile;
	const struct function_search *search;
	const struct function *selected;
	bool focused; /* The view gets the keys. */
};

struct scroller {
	size_t top;
	int height; /* as last drawn */
};

/* Scrolls as little as it takes to show the cursor's line. */
void scroller_follow(struct scroller *scroller, size_t cursor, size_t count, int height);

/* Fills a cursor's line, makes it clickable, and returns the style for its plain text. */
enum style pane_row_start(const struct profile_look *look, struct pen *pen, bool has_cursor,
			  int click, size_t which);

/* A weight without samples is left blank. */
void pane_row_share(const struct profile *profile, struct pen *pen, enum style style,
		    const struct weight *weight);

/* Takes no room in a profile without IPC. */
void pane_row_ipc(const struct profile *profile, struct pen *pen, enum style style,
		  const struct weight *weight);

/* Draws a name, with the marks of a search's match and of inlined code. `function` may be NULL. */
void pane_row_name(const struct profile_look *look, struct pen *pen, enum style style,
		   const char *name, const struct function *function);
