/* What the inherit engine is asked to count. These are `ptop stat`'s targets. */
#pragma once

#include <sys/types.h>

#include "model/plan.h"

/* What one row of results sums. */
enum stat_split {
	SPLIT_NONE,
	SPLIT_CPU,
	SPLIT_CORE,
	SPLIT_DIE,
	SPLIT_SOCKET,
	SPLIT_NODE,
	SPLIT_THREAD,
};

struct inherit_request {
	char **command; /* or NULL; beside another target it only sets how long to count */
	VEC(pid_t) ids; /* from -p or -t */
	bool ids_are_threads;
	bool all_cpus;
	const char *cpu_list;
	bool no_inherit;
	enum stat_split split;
	uint64_t delay_ns; /* NEVER: until it is told to count */
};

static inline bool request_names_cpus(const struct inherit_request *request)
{
	return request->all_cpus || request->cpu_list;
}

static inline bool request_counts_command(const struct inherit_request *request)
{
	return request->command && !request->ids.len && !request_names_cpus(request);
}

/* The plan that `ptop stat` has made. Its counters are the lines of the results, in order. */
struct inherit_plan {
	struct plan *plan;
	enum scope scope;
	VEC(char *) cgroups;  /* for each counter, "" if it has none; empty without -G */
	size_t metric_groups; /* the first so many groups are ptop's own choice, and may be split */
	bool metrics_ungrouped;  /* and their events are to be counted singly */
	VEC(char *) row_cgroups; /* each counts all the events, in rows of its own */
};

/* NULL without -G. */
static inline const char *cgroup_of_counter(const struct inherit_plan *plan, size_t counter)
{
	return plan->cgroups.len ? plan->cgroups.items[counter] : NULL;
}
