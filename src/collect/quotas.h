/* Follows the CPU quotas of cgroups, to tell how much of a task's wait for a CPU they caused. */
#pragma once

#include <uthash.h>

#include "host/cgroup_limits.h"
#include "model/tick.h"

/* A cgroup of the cpu controller. It is read at most once in an interval, and only if asked for. */
struct quota {
	char *path;
	bool exists;
	struct cgroup_quota now;
	uint64_t held_ns; /* the clock time for which its quota was used up, in this interval */
	uint64_t read_in; /* the number of an interval */
	VEC(pid_t) held;  /* the processes that it held back in this interval */
	UT_hash_handle hh;
};

struct quotas {
	bool started;
	struct cgroup_mount mount;
	struct quota *all;
	uint64_t interval; /* its number */
	/* An engine asks for a process's threads one after another. */
	pid_t last_pid;
	struct quota *last_tightest;
	bool last_known;
};

/* Reads every cgroup once, so that later changes have a start. Further calls do nothing. */
void quotas_start(struct quotas *quotas);
void quotas_done(struct quotas *quotas);

/* NULL if the cpu controller has no such cgroup. */
const struct quota *quotas_read(struct quotas *quotas, const char *path);

/*
 * Gives the throttled_time of a thread of this process that waited so long for a CPU. The kernel
 * keeps it only for the whole cgroup, so it is marked as an estimate unless it is zero.
 */
struct reading quotas_throttled(struct quotas *quotas, pid_t pid, uint64_t run_delay_ns,
				uint64_t interval_ns);

/* Ends the interval. */
void quotas_report(struct quotas *quotas, struct tick *tick);
