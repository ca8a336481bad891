/* The per-CPU groups and CPU times, across hotplug. */
#pragma once

#include "collect/target_groups.h"
#include "host/load.h"

struct cpu;

struct cpus {
	const struct counter_set *set;
	VEC(struct cpu) by_number;
	size_t descriptors, budget;
	unsigned openings; /* rises whenever a CPU's groups are opened or closed */
	bool broke;        /* some CPU lost counts in the last interval */
	bool paused;       /* the core's counters are lent to tasks */
};

/* Closes any earlier groups, and opens the set's on each CPU that is online. */
void cpus_open(struct cpus *cpus, const struct counter_set *set, const struct load *load,
	       size_t budget);
void cpus_close(struct cpus *cpus);
void cpus_done(struct cpus *cpus);

size_t cpus_online(const struct cpus *cpus);
bool cpus_has_groups(const struct cpus *cpus, int number);

/* -1 if that CPU does not count it. */
int cpus_descriptor(const struct cpus *cpus, int number, size_t counter);

/* Whether a read of the counter before it in the plan brings this one up to date as well. */
bool cpus_updated_with_previous(const struct cpus *cpus, int number, size_t counter);

void cpus_pause(struct cpus *cpus, bool paused);
void cpus_tick(struct cpus *cpus, const struct load *load, struct tick *tick);
