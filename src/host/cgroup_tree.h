/* The directories of the cgroup hierarchy. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "counter/cgroup_dir.h"
#include "util/vec.h"

struct cgroup_entry {
	uint64_t id, parent_id; /* inode numbers, which are also the kernel's ids */
	char *below;            /* the path under the mount: "" for the top, else from "/" */
};

typedef VEC(struct cgroup_entry) cgroup_entries;

/* Lists the cgroups breadth first, so a parent comes before its children. */
void cgroup_walk(const struct cgroup_mount *mount, cgroup_entries *entries);
void cgroup_entries_done(cgroup_entries *entries);

/* Reads the CPU time of a cgroup and its descendants. Only cgroup v2 has it. */
bool cgroup_read_cpu_time(const struct cgroup_mount *mount, const char *below, uint64_t *cpu_ns);
