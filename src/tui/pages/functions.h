/* How other pages open the Functions pane. */
#pragma once

#include "tui/pages/page.h"

/*
 * Returns the action that opens the pane for a row, or one that says why it cannot open.
 * Without a row, it opens for the cgroup whose tasks are listed, or else for the whole machine.
 */
struct action functions_action(const struct shared_state *shared, const struct row *row,
			       enum opening opening);
