/*
 * Keeps track of which of a plan's counters can be trusted.
 *
 * A probe counts known work, and takes the core's counters for a moment. So a counter that works
 * is probed again only when its own counts look wrong.
 */
#pragma once

#include "collect/target_groups.h"

struct counter_health {
	enum ptop_status opens[SCOPE_COUNT];
	enum event_mode modes[SCOPE_COUNT];
	struct reading unjudged[SCOPE_COUNT]; /* counts over too short a time to judge */
	bool probed, faulty;
	bool never_runs;
	bool has_counted;
	bool counted_lately[SCOPE_COUNT];
	unsigned doubt; /* ticks before odd counts cause an immediate probe again */
};

struct health {
	VEC(struct counter_health) counters;
	uint64_t reopen_due, probe_due, probe_pause;
	/* Tasks have groups of their own, and no cgroup's groups are meant to go ahead of them. */
	bool counts_tasks;
	bool has_rivals; /* another program's groups leave too few counters for the tasks' */
};

/*
 * Probes new sets, marks what fails, and splits what never runs. The PMU must be free. `in_use` is
 * the tasks' set that the new one would replace, if it is of the same plan, or else NULL.
 */
void health_examine(struct health *health, struct counter_set sets[SCOPE_COUNT],
		    const struct counter_set *in_use);
void health_done(struct health *health);

/* Marks raw codes that have yet to count. Gives whether the counters should be examined again. */
bool health_review(struct health *health, const struct counter_set *sets, struct tick *tick);

/* For `stat`, which skips health_examine: probes counters that look wrong, and marks failures. */
void health_check_counts(struct health *health, const struct counter_set *set, struct tick *tick);
