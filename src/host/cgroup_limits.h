/* A cgroup's CPU quota, its throttling and its pressure, for cgroup v1 and v2. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "counter/cgroup_dir.h"

struct cgroup_quota {
	uint64_t quota_ns; /* the CPU time that it may use in each period; 0 if there is no limit */
	uint64_t period_ns;
	/* These count from the cgroup's creation, and are read only if there is a limit. */
	uint64_t throttled_ns;               /* summed over the CPUs */
	uint64_t periods, throttled_periods; /* Periods pass only while it has work. */
};

enum pressure_kind {
	PRESSURE_CPU,
	PRESSURE_IO,
	PRESSURE_MEMORY,
	PRESSURE_KINDS,
};

/*
 * A `path` starts at the hierarchy's root, as those in /proc/PID/cgroup do. The quota needs the
 * mount of the cpu controller, and is false if that has no such cgroup.
 */
bool cgroup_read_quota(const struct cgroup_mount *cpu, const char *path,
		       struct cgroup_quota *quota);

/* Reads the time in which at least one of the cgroup's tasks was stalled. Only v2 has it. */
bool cgroup_read_pressure(const struct cgroup_mount *unified, const char *path,
			  enum pressure_kind kind, uint64_t *stalled_ns);

/* Finds a process's cgroup under the cpu controller, which in v1 has a hierarchy of its own. */
bool cgroup_of_process(const struct cgroup_mount *cpu, const char *root, pid_t pid,
		       char path[PATH_MAX]);
