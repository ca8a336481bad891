/* What the pages that list the members of a row share: those of a CPU, a cgroup or a sum. */
#pragma once

#include "tui/pages/page.h"

/* Makes the table list a row's members. The cursor starts on the line for the whole row. */
void members_open(struct table *table, const struct row *parent);

/* Handles Enter, Escape and the filter, and moves the cursor to and from that line. */
struct action members_key(struct table *table, const struct shared_state *shared, struct key key);

/* Draws the line that leads to the functions of the whole row, unless the past is shown. */
void members_draw_whole(struct table *table, const struct shared_state *shared, struct area *area,
			const char *what, const char *name);

/* Returns whether the key moved the cursor to that line or from it. */
bool members_cross_to_whole(struct table *table, const struct shared_state *shared, int key);
