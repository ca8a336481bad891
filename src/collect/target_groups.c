#include "collect/target_groups.h"

#include <errno.h>

#include "util/clock.h"

#define OPEN_TRIES 4

struct group_target target_of_group(const struct counter_set *set, struct group_target target,
				    size_t group)
{
	if (set->cgroup_fds) {
		target.cgroup_fd = set->cgroup_fds[group];
		target.in_cgroup = target.cgroup_fd >= 0;
	}
	return target;
}

static struct group *open_group(const struct counter_set *set, struct group_target target,
				size_t index)
{
	const struct plan_group *planned = &set->plan->groups.items[index];
	bool may_fork = target.inherit && !target.enable_on_exec && planned->count > 1;
	struct reading readings[GROUP_MAX_MEMBERS];

	for (int tries = 1;; tries++) {
		struct group *group = group_open(&set->members[planned->first], planned->count,
						 set->cores, target_of_group(set, target, index));

		/* A child that is born while the group is half built makes every read fail. */
		if (!group || !may_fork || tries == OPEN_TRIES || group_read(group, readings))
			return group;
		group_close(group);
	}
}

static void restart_clocks(struct target_groups *groups)
{
	groups->read_at = groups->core_enabled_at = counter_clock_ns();
	groups->core_enabled_ns = 0;
	groups->core_was_paused = groups->core_paused;
}

static struct target_groups *open_groups(const struct counter_set *set, struct group_target target,
					 bool with_core)
{
	size_t count = set->plan->groups.len;
	struct target_groups *groups = xcalloc(1, sizeof(*groups) + count * sizeof(struct group *));

	*groups = (struct target_groups){ .set = set, .target = target, .group_count = count };
	if (set->uses_core && with_core)
		groups->residency = residency_open(set->cores, target);
	groups->descriptors = residency_descriptors(groups->residency);
	for (size_t i = 0; i < count; i++) {
		if (!with_core && counter_set_group_uses_core(set, i))
			continue;
		struct group *group = groups->items[i] = open_group(set, target, i);

		if (group)
			groups->descriptors += group_descriptors(group);
		if (!groups->error)
			groups->error = group ? group_open_error(group) : ENOMEM;
	}
	if (!target.stopped)
		restart_clocks(groups);
	return groups;
}

struct target_groups *target_groups_open(const struct counter_set *set, struct group_target target)
{
	return open_groups(set, target, true);
}

struct target_groups *target_groups_open_software(const struct counter_set *set,
						  struct group_target target)
{
	return open_groups(set, target, false);
}

struct target_groups *target_groups_open_cpu(const struct counter_set *set, int cpu)
{
	struct target_groups *groups =
		target_groups_open(set, (struct group_target){ .pid = ANY_TASK, .cpu = cpu });

	/* A core type may lack every event for good. Any other failure may pass. */
	if (!groups->error || groups->descriptors ||
	    (set->cores->count > 1 && groups->error == ENOENT))
		return groups;
	target_groups_close(groups);
	return NULL;
}

void target_groups_close(struct target_groups *groups)
{
	if (!groups)
		return;
	residency_close(groups->residency);
	for (size_t i = 0; i < groups->group_count; i++)
		group_close(groups->items[i]);
	free(groups);
}

void target_groups_start(struct target_groups *groups)
{
	if (groups->target.enable_on_exec)
		return;
	residency_enable(groups->residency, true);
	for (size_t i = 0; i < groups->group_count; i++)
		if (groups->items[i])
			group_enable(groups->items[i], true);
	restart_clocks(groups);
}

void target_groups_stop(struct target_groups *groups)
{
	for (size_t i = 0; i < groups->group_count; i++)
		if (groups->items[i])
			group_enable(groups->items[i], false);
	residency_enable(groups->residency, false);
	groups->target.enable_on_exec = false;
	groups->read_at = 0;
}

void target_groups_pause_core(struct target_groups *groups, bool paused)
{
	/* The clock is read inside the enabled time, so that a delay in ptop cannot inflate it. */
	if (paused && !groups->core_paused)
		groups->core_enabled_ns += counter_clock_ns() - groups->core_enabled_at;
	residency_enable(groups->residency, !paused);
	for (size_t i = 0; i < groups->group_count; i++)
		if (groups->items[i] && counter_set_group_uses_core(groups->set, i))
			group_enable(groups->items[i], !paused);
	groups->core_enabled_at = counter_clock_ns();
	groups->core_paused = paused;
	groups->core_was_paused = true;
}

/*
 * The kernel freezes a CPU's groups when it goes offline, and leaves them frozen when it returns.
 * This marks the time that they missed by the clock, and gives false if there is any.
 */
static bool check_cpu_times(const struct target_groups *groups, uint64_t now,
			    struct reading *readings)
{
	const struct counter_set *set = groups->set;
	uint64_t span = now - groups->read_at;
	uint64_t core_span =
		groups->core_enabled_ns + (groups->core_paused ? 0 : now - groups->core_enabled_at);
	bool sound = true;

	for (size_t i = 0; i < set->plan->counters.len; i++) {
		struct reading *reading = &readings[i];
		size_t group = set->plan->counters.items[i].group;
		bool was_paused =
			groups->core_was_paused && counter_set_group_uses_core(set, group);
		uint64_t expected = was_paused ? core_span : span;
		uint64_t missed = excess(expected, reading->enabled);

		if (reading->status == PTOP_UNMONITORED)
			reading->unwatched = span;
		/* A cgroup's time passes only while it runs. */
		if (target_of_group(set, groups->target, group).in_cgroup)
			continue;
		if (reading->status == PTOP_NOT_SUPPORTED && reading->unwatched) {
			reading->unwatched = span;
		} else if (reading->status == PTOP_EXACT && missed > NS_PER_MS + expected / 100) {
			reading->unwatched += missed;
			sound = false;
		} else if (reading->status == PTOP_EXACT && was_paused && span > reading->enabled) {
			/* The kernel's time stood still during the pauses. */
			reading->enabled = span;
		}
	}
	return sound;
}

bool target_groups_read(struct target_groups *groups, struct reading *readings)
{
	const struct counter_set *set = groups->set;
	uint64_t now = counter_clock_ns();
	struct core_shares shares = residency_read(groups->residency);
	bool sound = true;

	counter_set_unknown(set, PTOP_UNMONITORED, 0, readings);
	for (size_t i = 0; i < groups->group_count; i++)
		if (groups->items[i])
			sound &=
				group_read_by_core_type(groups->items[i], &shares,
							&readings[set->plan->groups.items[i].first],
							plan_measures(set->plan));
	if (groups->error)
		counter_set_mark_unsupported(set, counter_set_time(set, readings), readings);
	if (groups->target.pid == ANY_TASK && groups->read_at) {
		sound &= check_cpu_times(groups, now, readings);
		restart_clocks(groups);
	}
	return sound;
}
