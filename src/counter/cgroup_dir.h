/* Finds the cgroup directory that perf_event_open needs in order to count a cgroup. */
#pragma once

#include <limits.h>

#include "util/error.h"

/* In order of preference. Perf events follow those up to v2; cpuacct is only for BPF. */
enum cgroup_kind {
	CGROUP_V1_PERF_EVENT,
	CGROUP_V1_NAMED, /* only from cgroup_mount_find_for */
	CGROUP_V2,
	CGROUP_V1_CPUACCT,
	CGROUP_NONE,
};

struct cgroup_mount {
	enum cgroup_kind kind;
	char directory[PATH_MAX];
	char top[PATH_MAX]; /* the cgroup that the directory is; "" for the root */
};

void cgroup_mount_find(struct cgroup_mount *mount, const char *root);

/* Finds the v1 hierarchy that has this controller, or else the v2 hierarchy. */
void cgroup_mount_find_for(struct cgroup_mount *mount, const char *root, const char *controller);

/* A descriptor, or a negative errno. The name is a path from the hierarchy's root. */
int cgroup_dir_open(const char *name, struct error *error);
