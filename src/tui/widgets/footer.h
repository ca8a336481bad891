/* The lines below a page: a message or the selected row's verdict, and the buttons. */
#pragma once

#include "tui/context.h"
#include "tui/widgets/table.h"

/* A list of buttons ends with one that has no label. */
struct button {
	const char *key_name, *label;
	int key;  /* NO_KEY leaves the button out. */
	int rank; /* A line that is too short loses the highest ranks first, and never rank 0. */
};

void footer_draw_buttons(const struct button *buttons, struct pen *pen);

/* Leaves out the buttons that do not apply to what the table lists. It may be NULL. */
void footer_draw_buttons_for(const struct button *buttons, const struct table *table,
			     struct pen *pen);

/* These buttons replace a page's own while the past is shown. */
void footer_draw_travel_buttons(const struct timeline *timeline, const struct table *table,
				bool inspecting, struct pen *pen);

/* Takes the lines that it uses from the bottom of `area`. */
void footer_draw_message(const char *text, bool is_error, struct area *area);
void footer_draw_verdict(const struct shared_state *shared, const struct table *table,
			 struct pen pen);
