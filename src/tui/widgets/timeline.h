/* The lines under the title while the past is shown, and the keys that move through time. */
#pragma once

#include "tui/action.h"
#include "tui/keys.h"
#include "tui/widgets/time_graph.h"

/* Takes its lines from the top of the area, and leaves in `graph` what it has drawn. */
void timeline_draw(struct time_graph *graph, const struct shared_state *shared, struct area *area);

struct action timeline_key(const struct timeline *timeline, const struct time_graph *graph,
			   struct key key);

/* Over the graph, the wheel zooms in on what is under the pointer. */
bool timeline_is_at(int y, int x);
struct action timeline_wheel(const struct time_graph *graph, struct key key);
