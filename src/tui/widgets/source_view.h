/* One function's source or instructions, with each line's share. */
#pragma once

#include "profile/annotation.h"
#include "tui/widgets/pane_rows.h"

struct source_view {
	struct annotation *annotation; /* NULL while the view is closed */
	struct function_name name;
	const struct annotated_text *text; /* NULL while it is being read */
	size_t cursor;
	struct scroller scroller;
	bool centres; /* The next drawing puts the cursor in the middle. */
	bool moved;   /* Until the user moves it, the cursor stays on the hottest line. */
	int skipped;  /* cells at the start of each line */
};

void source_view_open(struct source_view *view, const struct profile *profile,
		      const struct function *function, enum annotation_kind kind);
void source_view_close(struct source_view *view);

/* Call it for each new profile, and while `text` is NULL. */
void source_view_weigh(struct source_view *view, const struct profile *profile);

/* Returns false for a key that means nothing here. */
bool source_view_key(struct source_view *view, const struct profile *profile, struct key key);
void source_view_draw(struct source_view *view, const struct profile *profile, struct area area);
