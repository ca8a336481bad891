/* The line that shows where a past frame lies, and the keys that move along it. */
#pragma once

#include "tui/action.h"
#include "tui/context.h"
#include "tui/keys.h"

/* Takes a line from the top of `area`. Returns the width of the bar, which timeline_key needs. */
int timeline_draw(const struct timeline *timeline, struct area *area);
struct action timeline_key(const struct timeline *timeline, int bar_width, struct key key);
