/* The kernel keeps no waits for a cgroup, so the task engine adds up those of its processes. */
#pragma once

#include "collect/cgroups.h"
#include "collect/task/process.h"

/* Adds a sample for each cgroup that has a process, in it or below it. */
void cgroup_waits_tick(struct process *processes, const struct cgroups *cgroups, uint64_t ticks,
		       struct tick *tick);
