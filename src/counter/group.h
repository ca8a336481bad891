/*
 * Events counted together on one target.
 *
 * A group is one kernel group where it can be. It becomes several for each core PMU of a hybrid
 * CPU, and for members that the kernel refuses to schedule with the others.
 */
#pragma once

#include "counter/count.h"
#include "counter/member.h"
#include "counter/residency.h"

#define GROUP_MAX_MEMBERS 64
#define GROUP_READ_FORMAT \
	(PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)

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
 * The same for a thread that can run on several core types. It fills target_core_types() rows of
 * readings, `stride` apart, so that each type is scaled by its own times. Events that are not a
 * core's are in the first row.
 */
bool group_read_by_core_type(struct group *group, const struct core_shares *shares,
			     struct reading *readings, size_t stride);

/*
 * If the group is one kernel group with all its members in order, this fills `fds` and returns
 * true. A read of fds[0] then gives a kernel_reply that ends after the last member.
 */
bool group_is_plain(const struct group *group, int *fds);

struct kernel_reply {
	uint64_t count, enabled, running;
	uint64_t values[GROUP_MAX_MEMBERS + 1];
};

/* A member's descriptor, or -1. For a group on one CPU, where a member has at most one. */
int group_descriptor_of(const struct group *group, size_t member);

/* Whether reading `earlier` brings the count of `member` up to date as well. Also for one CPU. */
bool group_updates_together(const struct group *group, size_t earlier, size_t member);
size_t group_descriptors(const struct group *group);

/* The errno of the first prepared member that failed to open on this target, or 0. */
int group_open_error(const struct group *group);
