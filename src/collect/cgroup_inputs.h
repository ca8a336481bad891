/* Gives each cgroup's row its quota, the time for which that was used up, and its pressure. */
#pragma once

#include "collect/quotas.h"

struct stalls;

struct cgroup_pressure {
	bool started;
	struct cgroup_mount unified;
	struct stalls *all;
};

/* Adds a sample for each cgroup that the tick lists. It must follow the engine's samples. */
void cgroup_inputs_tick(struct cgroup_pressure *pressure, struct quotas *quotas,
			const struct cgroup_mount *listed, struct tick *tick);

/* Forgets the totals, so that the next tick has no pressure. */
void cgroup_pressure_done(struct cgroup_pressure *pressure);
