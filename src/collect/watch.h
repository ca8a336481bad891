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
	bool uses_core;
};

void counter_set_init(struct counter_set *set, const struct plan *plan, enum scope scope,
		      const struct core_pmus *cores);

/* The same, with the groups of the scopes in `wanted` opened in `scope`. */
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

struct watch {
	size_t descriptors;
	int error; /* the first errno of an open that failed on this target */
	size_t group_count;
	struct group *groups[];
};

/* An inheriting watch leaves out the core's counters, which the tasks' own watches need. */
struct watch *watch_open(const struct counter_set *set, struct group_target target);
void watch_close(struct watch *watch);

/* False if the watch broke and must be reopened. */
bool watch_read(struct watch *watch, const struct counter_set *set, struct reading *readings);
void watch_enable_core(struct watch *watch, const struct counter_set *set, bool enable);

/* Adds to an account, which is made if it is NULL. */
void readings_post(struct reading **account, const struct reading *readings, size_t count);

/* How long the target ran while it was watched. */
uint64_t readings_time(const struct reading *readings, size_t count);
