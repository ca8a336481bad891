/* Follows the CPU quotas of cgroups, to tell how much of a task's wait for a CPU they caused. */
#pragma once

#include <uthash.h>

#include "host/cgroup_limits.h"
#include "model/frame.h"

/* A cgroup of the cpu controller. It is read at most once in an interval, and only if asked for. */
struct quota {
	char *path;
	bool exists;
	struct cgroup_quota now;
	uint64_t held_ns; /* the clock time for which its quota was used up, in this interval */
	bool stale; /* it was not read in the last interval, so held_ns may cover more than this one
		     */
	double surplus_ns; /* of throttled time that was reported late */
	uint64_t read_ns;
	uint64_t read_in, listed_in; /* the numbers of intervals */
	VEC(pid_t) held;             /* the processes that it held back in this interval */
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

/* A cgroup that the cpu controller lacks has no limit. */
struct quota *quotas_read(struct quotas *quotas, const char *path);
void quotas_read_all(struct quotas *quotas);

/* The clock time for which a cgroup that has a limit was held back between two readings. */
uint64_t quota_held_between(const struct cgroup_quota *before, const struct cgroup_quota *now,
			    uint64_t elapsed_ns, double *surplus_ns);

/* 0 if there is no limit. */
static inline double quota_cpus(const struct quota *quota)
{
	return quota->now.quota_ns ? (double)quota->now.quota_ns / (double)quota->now.period_ns : 0;
}

/*
 * Gives the throttled_time of a thread of this process that waited so long for a CPU. The kernel
 * keeps it only for the whole cgroup, so it is marked as an estimate unless it is zero.
 */
struct reading quotas_throttled(struct quotas *quotas, pid_t pid, uint64_t run_delay_ns,
				uint64_t interval_ns);

/* Looks up the tick's waiting tasks, if no engine has. `known` holds those of earlier ticks. */
void quotas_look_up_waiting(struct quotas *quotas, const struct task *known,
			    const struct tick *tick);

/* Adds a note for each cgroup that was throttled, and ends the interval. */
void quotas_report(struct quotas *quotas, struct tick *tick);
