/* How other pages open the top-down tree. */
#pragma once

#include "tui/pages/page.h"

/* Returns the action that opens the tree for a row, or one that says why it cannot open. */
struct action topdown_action(const struct shared_state *shared, const struct row *row);
