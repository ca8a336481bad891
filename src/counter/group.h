/*
 * Events counted together on one target.
 *
 * A group is one kernel group where it can be. It becomes several for each core PMU of a hybrid
 * CPU, and for members that the kernel refuses to schedule with the others.
 */
#pragma once

#include <sys/types.h>

#include "counter/count.h"
#include "counter/member.h"

#define GROUP_MAX_MEMBERS 64

struct group_target {
	pid_t pid; /* a thread; 0 is the caller, and -1 whatever runs on `cpu` */
	int cpu;   /* -1 is wherever the thread runs */
	bool inherit;
	bool enable_on_exec;
	bool stopped;   /* it waits for group_enable */
	bool in_cgroup; /* only what runs on `cpu` in the cgroup whose directory is `cgroup_fd` */
	int cgroup_fd;
};

struct group;

/*
 * Opens the members that can be opened and starts them; group_read reports the others.
 * NULL only when memory runs out.
 */
struct group *group_open(const struct member *members, size_t count, const struct core_pmus *cores,
			 struct group_target target);
void group_close(struct group *group);

/* 0, or the first negative errno. */
int group_enable(struct group *group, bool enable);

/* Gives each member's change since the last read. False if the group broke and must be reopened. */
bool group_read(struct group *group, struct reading *readings);

/*
 * If it is exactly one kernel group of all its members in order, gives their descriptors.
 * A read of the first then has this layout, cut after the last member.
 */
bool group_is_plain(const struct group *group, int *fds);

struct kernel_reply {
	uint64_t count, enabled, running;
	uint64_t values[GROUP_MAX_MEMBERS + 1];
};

/* A member's descriptor, or -1. For a group on one CPU, where a member has at most one. */
int group_descriptor_of(const struct group *group, size_t member);
size_t group_descriptors(const struct group *group);

/* The errno of the first prepared member that failed to open on this target, or 0. */
int group_open_error(const struct group *group);
