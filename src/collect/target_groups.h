/* A plan's groups, opened on one thread or CPU. Every engine opens and reads counters this way. */
#pragma once

#include "collect/counter_set.h"

struct target_groups {
	const struct counter_set *set;
	struct group_target target;
	struct residency *residency;
	size_t descriptors;
	int error; /* the first errno of an open that failed on this target */
	/* A CPU's groups are frozen if they were enabled for less time than these clocks show. */
	uint64_t read_at, core_enabled_ns, core_enabled_at;
	bool core_paused, core_was_paused; /* now; and at some time since the last read */
	size_t group_count;
	struct group *items[];
};

struct target_groups *target_groups_open(const struct counter_set *set, struct group_target target);

/* Leaves out the groups that would take a core's counters. */
struct target_groups *target_groups_open_software(const struct counter_set *set,
						  struct group_target target);

/* NULL if the CPU cannot be counted for now, as while it is offline. */
struct target_groups *target_groups_open_cpu(const struct counter_set *set, int cpu);
void target_groups_close(struct target_groups *groups);

/* Starts groups that were opened stopped. */
void target_groups_start(struct target_groups *groups);

/* Stops them until the next start. Reads meanwhile mark no time as missed. */
void target_groups_stop(struct target_groups *groups);
void target_groups_pause_core(struct target_groups *groups, bool paused);

/*
 * Fills the set's number of rows of readings, plan_measures() apart. It gives false if the groups
 * have to be reopened, as after their CPU went offline. The time that they missed is marked.
 */
bool target_groups_read(struct target_groups *groups, struct reading *readings);

/* The target of one of the plan's groups, which may be a cgroup on the CPU. */
struct group_target target_of_group(const struct counter_set *set, struct group_target target,
				    size_t group);
