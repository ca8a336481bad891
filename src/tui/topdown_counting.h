/* Has the monitor count the nodes that the top-down page has open, in place of a screen's columns.
 */
#pragma once

#include "model/topdown.h"
#include "pipeline/monitor.h"
#include "tui/request.h"

struct topdown_counting {
	struct topdown *tree;      /* made when the page is first opened */
	struct screen_def columns; /* whose names point into the tree */
	struct topdown_request asked;
};

/*
 * Gives the plan that the monitor should change to, or NULL. A NULL request ends the counting.
 * `error` is empty unless the request is refused, and then the plan in use stays.
 */
struct plan *topdown_counting_plan(struct topdown_counting *counting, struct monitor *monitor,
				   const struct topdown_request *request, struct error *error);
void topdown_counting_done(struct topdown_counting *counting);
