/* The plan that -e, -d, -M and -G make. Its counters are the lines of the results, in order. */
#pragma once

#include "model/plan.h"
#include "stat/request.h"

struct shown_metric {
	size_t metric;  /* of the plan's */
	size_t counter; /* on whose line it is printed */
};

struct selection {
	struct plan *plan;
	enum scope scope;
	VEC(char *) cgroups; /* for each counter, "" if it has none; empty without -G */
	VEC(struct shown_metric) metrics;
};

/*
 * Sets `all_cpus` where only a whole package can count the events.
 * Call selection_done afterwards, whether or not this succeeds.
 */
bool selection_init(struct selection *selection, struct stat_request *request, struct error *error);
void selection_done(struct selection *selection);

/* NULL without -G. */
static inline const char *selection_cgroup(const struct selection *selection, size_t counter)
{
	return selection->cgroups.len ? selection->cgroups.items[counter] : NULL;
}
