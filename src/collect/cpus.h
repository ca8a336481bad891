/* The per-CPU groups and CPU times, across hotplug. */
#pragma once

#include "collect/target_groups.h"
#include "host/load.h"

struct cpu;

struct cpus {
	const struct counter_set *set;
	VEC(struct cpu) by_number;
	size_t descriptors, budget;
	unsigned openings; /* counts every watch opened or closed */
	bool broke;        /* some CPU lost counts in the last interval */
	bool resting;      /* the core's counters are lent to tasks */
	bool took_turns;   /* at some time in this interval */
};

/* Closes any earlier groups, and opens the set's on each CPU that is online. */
void cpus_open(struct cpus *cpus, const struct counter_set *set, const struct load *load,
	       size_t budget);
void cpus_close(struct cpus *cpus);
void cpus_done(struct cpus *cpus);

size_t cpus_online(const struct cpus *cpus);
bool cpus_is_watched(const struct cpus *cpus, int number);

/* -1 if that CPU does not count it. */
int cpus_descriptor(const struct cpus *cpus, int number, size_t counter);

/* Whether a read of the counter before it in the plan brings this one up to date as well. */
bool cpus_updated_with_previous(const struct cpus *cpus, int number, size_t counter);

void cpus_rest(struct cpus *cpus, bool resting);
void cpus_tick(struct cpus *cpus, const struct load *load, struct tick *tick);
