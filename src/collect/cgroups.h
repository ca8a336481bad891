/* The cgroups that exist, and the counts that the switch engine has charged to them. */
#pragma once

#include <uthash.h>

#include "collect/engine.h"
#include "collect/switch/layout.h"
#include "host/cgroup_tree.h"

struct cgroup_counters;

struct cgroup {
	uint64_t id, parent_id;
	char *path;        /* NULL if only the BPF program has reported it */
	const char *below; /* the end of the path */
	struct account *pending;
	struct cgroup_counters *counters; /* the task engine's */
	bool exists;
	UT_hash_handle hh;
};

struct cgroups {
	const struct collector_wants *wants;
	struct cgroup_mount mount;
	struct cgroup *all; /* parents before their children, among those with a path */
	unsigned reports;
	bool walked; /* in this interval */
};

void cgroups_init(struct cgroups *cgroups, const struct collector_wants *wants);
void cgroups_done(struct cgroups *cgroups);
enum switch_hierarchy cgroups_hierarchy(const struct cgroups *cgroups);

/* Brings the list up to date, at most once in an interval. */
void cgroups_walk(struct cgroups *cgroups);

/* NULL if it is not known. */
const char *cgroups_path_of(struct cgroups *cgroups, uint64_t id);

/* Adds the list to the tick, if the view wants it. Ends the interval, and forgets what has gone. */
void cgroups_report(struct cgroups *cgroups, struct tick *tick);

/* The switch engine's own counts of each cgroup, without its descendants'. */
void cgroups_post(struct cgroups *cgroups, uint64_t id, uint64_t parent_id, size_t core_type,
		  const struct reading *readings, size_t measures);
void cgroups_report_posted(struct cgroups *cgroups, struct tick *tick);
void cgroups_forget_counts(struct cgroups *cgroups);
