/* Makes the plan that -e, -d, -M, -G and the like ask for. */
#pragma once

#include "stat/iostat.h"
#include "stat/options.h"
#include "stat/topdown.h"

struct shown_metric {
	size_t metric;  /* of the plan's */
	size_t counter; /* on whose line it is printed */
	char *label;
};

struct selection {
	struct inherit_plan counted;
	VEC(struct shown_metric) metrics;
	struct topdown *topdown; /* of --topdown; may be NULL */
	root_ports ports;        /* of --iostat */
	VEC(char *) filters;     /* which the plan's events point to */
};

/*
 * Sets `all_cpus` where only a whole package can count the events.
 * Call selection_done afterwards, whether or not this succeeds.
 */
bool selection_init(struct selection *selection, struct stat_options *options, struct error *error);
void selection_done(struct selection *selection);
