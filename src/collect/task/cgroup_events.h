/* The cgroups view without BPF: the kernel's cgroup events, on each cgroup and CPU. */
#pragma once

#include "collect/cgroups.h"
#include "collect/target_groups.h"
#include "host/load.h"

struct cgroup_events {
	struct counter_set set; /* the tasks' groups, prepared for CPUs */
	struct member clock;
	size_t descriptors;
};

/* Opens and closes events as the view and the cgroups come and go. */
void cgroup_events_tick(struct cgroup_events *events, struct cgroups *cgroups,
			const struct counter_set *tasks, const struct load *load, size_t budget,
			struct tick *tick);
void cgroup_events_close(struct cgroup_events *events, struct cgroups *cgroups);
