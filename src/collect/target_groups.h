/* A plan's groups, prepared for one scope and opened on one target. */
#pragma once

#include "counter/group.h"
#include "model/tick.h"

struct counter_set {
	const struct plan *plan;
	const struct core_pmus *cores;
	enum scope scope;
	struct member *members; /* one for each of the plan's counters */
	size_t descriptors;     /* the most that one watch can take */
	size_t core_types;      /* that one target can run on: its number of rows of readings */
	bool uses_core;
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

/* Leaves a counter that failed its probe out of all later watches. */
void counter_set_distrust(struct counter_set *set, size_t counter);

/* Whether watches of the two would be the same. */
bool counter_set_equal(const struct counter_set *a, const struct counter_set *b);
void counter_set_report(const struct counter_set *set, struct tick *tick);

/* Whether the group takes any of a core's counters. */
bool counter_set_group_uses_core(const struct counter_set *set, size_t group);
bool counter_set_group_names_a_pmu(const struct counter_set *set, size_t group);

/* Fills readings for a target that is not watched. */
void counter_set_unknown(const struct counter_set *set, enum ptop_status why, uint64_t time_ns,
			 struct reading *readings);

/* Marks the events that other targets have and this one lacks, for the time that it ran. */
void counter_set_mark_unsupported(const struct counter_set *set, uint64_t time_ns,
				  struct reading *readings);

struct target_groups {
	struct residency *residency;
	size_t descriptors;
	int error; /* the first errno of an open that failed on this target */
	size_t group_count;
	struct group *items[];
};

/* An inheriting watch leaves out the core's counters, which the tasks' own watches need. */
struct target_groups *target_groups_open(const struct counter_set *set, struct group_target target);
void target_groups_close(struct target_groups *groups);

/*
 * Fills the set's number of rows of readings, plan_measures() apart.
 * False if the watch broke and must be reopened.
 */
bool target_groups_read(struct target_groups *groups, const struct counter_set *set,
			struct reading *readings);
void target_groups_enable_core(struct target_groups *groups, const struct counter_set *set,
			       bool enable);

/* One target's sums over an interval: a row of plan_measures() readings for each core type. */
struct account {
	size_t core_types;
	struct reading rows[];
};

/* Adds one row to an account, which is made if it is NULL. */
void account_post(struct account **account, size_t core_type, const struct reading *readings,
		  size_t measures);

/* How long the target ran while it was watched, from the rows that target_groups_read filled. */
uint64_t counter_set_time(const struct counter_set *set, const struct reading *readings);

/* The same for one row of `count` readings. */
uint64_t readings_time(const struct reading *readings, size_t count);
