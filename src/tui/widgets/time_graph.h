/* The timeline's graph of the sort column, and the axis under it with its times and its alerts. */
#pragma once

#include "tui/context.h"
#include "tui/pen.h"

/* The graph as it was last drawn, which tells what a click means. */
struct time_graph {
	VEC(struct time_bucket) cells;
	uint64_t from_ns, to_ns;
	double ceiling; /* a round number at or above the highest value */
};

/* Works out a cell for each of `width` columns. */
void time_graph_fill(struct time_graph *graph, const struct timeline *timeline, int width,
		     bool is_bytes);
void time_graph_draw_bars(const struct time_graph *graph, const struct timeline *timeline,
			  struct area area);
void time_graph_draw_axis(const struct time_graph *graph, const struct timeline *timeline,
			  struct pen pen);

/* The time at which a cell starts. */
uint64_t time_graph_time(const struct time_graph *graph, size_t cell);
