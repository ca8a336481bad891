/* Draws a series as columns, with the newest on the right. A graph of one line is a sparkline. */
#pragma once

#include "tui/pen.h"
#include "view/trends.h"

/* Returns a top for the graph that lies above both the series' peak and the thresholds. */
float graph_ceiling(const struct series *series, int width, const struct plan_metric *metric);

/* Columns past a threshold of `metric`, which may be NULL, take its colour. */
void graph_draw(struct area area, const struct series *series, float peak,
		const struct plan_metric *metric);
