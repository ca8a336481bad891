/* The cgroup hierarchy that counters go by, and its directories. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

#include "util/vec.h"

/* In order of preference. Perf events follow the first two; the last is only for BPF. */
enum cgroup_kind {
	CGROUP_V1_PERF_EVENT,
	CGROUP_V2,
	CGROUP_V1_CPUACCT,
	CGROUP_NONE,
};

struct cgroup_mount {
	enum cgroup_kind kind;
	char directory[PATH_MAX];
	char top[PATH_MAX]; /* the cgroup that the directory is; "" for the root */
};

struct cgroup_entry {
	uint64_t id, parent_id; /* inode numbers, which are also the kernel's ids */
	char *below;            /* the path under the mount: "" for the top, else from "/" */
};

typedef VEC(struct cgroup_entry) cgroup_entries;

void cgroup_mount_find(struct cgroup_mount *mount, const char *root);

/* Level by level, so parents come first. */
void cgroup_walk(const struct cgroup_mount *mount, cgroup_entries *entries);
void cgroup_entries_done(cgroup_entries *entries);

/* With its descendants'. Only v2 keeps it. */
bool cgroup_read_cpu_time(const struct cgroup_mount *mount, const char *below, uint64_t *cpu_ns);
