/* A series as columns, newest on the right. One line high, it is a sparkline. */
#pragma once

#include "tui/pen.h"
#include "view/trends.h"

/* A top that keeps a harmless figure low, and a steady one from filling the graph. */
float graph_ceiling(const struct series *series, int width, const struct plan_metric *metric);

/* Columns past a threshold of `metric`, which may be NULL, take its colour. */
void graph_draw(struct area area, const struct series *series, float peak,
		const struct plan_metric *metric);
