/* The Functions pane of the drill-down, which lists where a process or a thread was sampled. */
#pragma once

#include "tui/action.h"
#include "tui/context.h"
#include "tui/keys.h"

struct functions_pane {
	struct sampling_request request;
	row_key row; /* the process or thread that is sampled */
	/* The event was last chosen for this column of this plan. */
	struct ref column;
	const struct plan *plan;
	bool shows_callers;
	size_t top, cursor;
	int height;
	char *symbol, *object; /* The cursor follows this function, which the user picked. */
};

static inline bool functions_are_open(const struct functions_pane *pane)
{
	return pane->request.pid;
}

void functions_open(struct functions_pane *pane, const struct row *row);
void functions_close(struct functions_pane *pane);

/* Chooses the event behind the column, if the column or the plan has changed. */
void functions_follow_column(struct functions_pane *pane, const struct shared_state *shared,
			     struct ref column);
struct action functions_key(struct functions_pane *pane, const struct shared_state *shared,
			    struct key key);
void functions_draw(struct functions_pane *pane, const struct shared_state *shared,
		    struct area area);

/* Draws the selected function's whole name, which the pane's columns may have cut. */
void functions_draw_selected(const struct functions_pane *pane, const struct profile *profile,
			     struct pen pen);
