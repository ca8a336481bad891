/* Draws the header's line of memory, swap, load averages and uptime. */
#pragma once

#include "host/system.h"
#include "tui/pen.h"

void system_line_draw(const struct system_state *system, struct pen pen);
