/* Draws the trees of a function's callers and callees. */
#pragma once

#include "tui/widgets/pane_rows.h"
#include "view/call_outline.h"

void call_lines_draw(const struct call_outline *outline, struct scroller *scroller,
		     const struct profile_look *look, struct area area);
