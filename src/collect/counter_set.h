/* A plan's events, each tried once in one scope, so that opening them on a target is quick. */
#pragma once

#include "counter/group.h"
#include "model/tick.h"

struct counter_set {
	const struct plan *plan;
	const struct core_pmus *cores;
	enum scope scope;
	struct member *members; /* one for each of the plan's counters */
	size_t descriptors;     /* the most that one target can take */
	size_t core_types;      /* that one target can run on: its number of rows of readings */
	bool uses_core;
	const int *cgroup_fds; /* NULL, or for each group the cgroup that it counts in, or -1 */
};

void counter_set_init(struct counter_set *set, const struct plan *plan, enum scope scope,
		      const struct core_pmus *cores);

/*
 * The same for the monitor, with the groups of the scopes in `wanted` opened in `scope`. Unlike
 * perf's, its events include a virtual machine's work, because the CPU time beside them does.
 */
void counter_set_init_for(struct counter_set *set, const struct plan *plan, enum scope scope,
			  unsigned wanted, const struct core_pmus *cores);
void counter_set_done(struct counter_set *set);

/* Leaves a counter that failed its probe out of all groups that are opened later. */
void counter_set_distrust(struct counter_set *set, size_t counter);

/* Whether the two would open the same groups. */
bool counter_set_equal(const struct counter_set *a, const struct counter_set *b);
void counter_set_report(const struct counter_set *set, struct tick *tick);

/* Whether the group takes any of a core's counters. */
bool counter_set_group_uses_core(const struct counter_set *set, size_t group);
bool counter_set_group_names_a_pmu(const struct counter_set *set, size_t group);

/* Fills readings for a target that has no groups. */
void counter_set_unknown(const struct counter_set *set, enum ptop_status why, uint64_t time_ns,
			 struct reading *readings);

/* Marks the events that other targets have and this one lacks, for the time that it ran. */
void counter_set_mark_unsupported(const struct counter_set *set, uint64_t time_ns,
				  struct reading *readings);

/* How long the target ran while it was counted, from the rows that target_groups_read filled. */
uint64_t counter_set_time(const struct counter_set *set, const struct reading *readings);
