/*
 * Draws a bar for each CPU, grouped by socket and core type. Where bars do not fit, one cell stands
 * for one or more CPUs.
 */
#pragma once

#include "model/frame.h"
#include "tui/pen.h"

/* Takes the lines that it uses from the top of `area`. */
void meters_draw(const struct frame *frame, struct area *area, int most_lines);
