#include "collect/split.h"

#include "counter/probe.h"

typedef uint64_t member_mask;

/* One group on one core type. */
struct splitting {
	const struct counter_set *set, *in_use;
	size_t group_count; /* of the plan's first groups, which may be split */
	const struct plan_group *group;
	struct member *members;
	size_t core_type;
	int cpu;
	bool pinned; /* the trials go ahead of other programs' unpinned groups */
	bool has_rivals;
};

static member_mask bit(size_t member)
{
	return UINT64_C(1) << member;
}

static uint8_t *part_of(const struct splitting *splitting, size_t member)
{
	return &splitting->members[member].parts[splitting->core_type];
}

static bool runs(const struct splitting *splitting, member_mask mask)
{
	struct member *trial = xcalloc(splitting->group->count, sizeof(*trial));
	size_t count = 0;

	for (size_t i = 0; i < splitting->group->count; i++) {
		if (!(mask & bit(i)))
			continue;
		trial[count] = splitting->members[i];
		trial[count].event.attr.pinned |= splitting->pinned;
		memset(trial[count++].parts, 0, sizeof(trial->parts));
	}
	bool together = probe_runs_together(trial, count, splitting->set->cores, splitting->cpu);

	free(trial);
	return together;
}

static member_mask members_of_parts(const struct splitting *splitting, member_mask parts)
{
	member_mask members = 0;

	for (size_t i = 0; i < splitting->group->count; i++)
		members |= parts & bit(*part_of(splitting, i)) ? bit(i) : 0;
	return members;
}

/* Joins the parts that these members are in, if the result runs. */
static void try_joining(const struct splitting *splitting, member_mask wanted)
{
	member_mask parts = 0;

	for (size_t i = 0; i < splitting->group->count; i++)
		parts |= wanted & bit(i) ? bit(*part_of(splitting, i)) : 0;
	member_mask joined = members_of_parts(splitting, parts);

	if (__builtin_popcountll(parts) < 2 || !runs(splitting, joined))
		return;
	for (size_t i = 0; i < splitting->group->count; i++)
		if (joined & bit(i))
			*part_of(splitting, i) = (uint8_t)__builtin_ctzll(parts);
}

static void split_group(const struct splitting *splitting)
{
	const struct plan *plan = splitting->set->plan;
	const struct plan_group *group = splitting->group;

	for (size_t i = 0; i < group->count; i++)
		*part_of(splitting, i) = (uint8_t)i;
	/* Ratios with thresholds are the ones that people act on, so they choose first. */
	for (int judged = 1; judged >= 0; judged--) {
		for (size_t metric = 0; metric < plan->metrics.len; metric++) {
			member_mask used = 0;

			if (!!plan->metrics.items[metric].warn.comparison != judged)
				continue;
			for (size_t i = 0; i < group->count; i++)
				for (int scope = 0; scope < SCOPE_COUNT; scope++)
					if (plan_uses_counter(plan,
							      (struct ref){ REF_METRIC, metric },
							      (enum scope)scope, group->first + i))
						used |= bit(i);
			try_joining(splitting, used);
		}
	}
	for (size_t i = 1; i < group->count; i++)
		try_joining(splitting, bit(i - 1) | bit(i));
}

static size_t members_that_run(const struct splitting *splitting)
{
	size_t count = 0;

	for (size_t part = 0; part < splitting->group->count; part++) {
		member_mask members = members_of_parts(splitting, bit(part));

		if (members && runs(splitting, members))
			count += (size_t)__builtin_popcountll(members);
	}
	return count;
}

static bool any_member_runs(const struct splitting *splitting)
{
	for (size_t i = 0; i < splitting->group->count; i++)
		if (splitting->members[i].status == PTOP_EXACT &&
		    splitting->members[i].event.class == EVENT_CORE && runs(splitting, bit(i)))
			return true;
	return false;
}

static void copy_split(const struct splitting *splitting, const uint8_t *parts)
{
	for (size_t i = 0; i < splitting->group->count; i++)
		*part_of(splitting, i) = parts[i];
}

/*
 * A rival's groups rotate, so each trial finds different counters free. A new split at each check
 * would reopen every task's groups and lose counts, so the split in use gives way only to a better.
 */
static void prefer_split_in_use(const struct splitting *splitting)
{
	const struct member *members = &splitting->in_use->members[splitting->group->first];
	uint8_t in_use[GROUP_MAX_MEMBERS] = { 0 }, fresh[GROUP_MAX_MEMBERS] = { 0 };
	size_t fresh_running = members_that_run(splitting);

	for (size_t i = 0; i < splitting->group->count; i++) {
		in_use[i] = members[i].parts[splitting->core_type];
		fresh[i] = *part_of(splitting, i);
	}
	copy_split(splitting, in_use);
	if (members_that_run(splitting) < fresh_running)
		copy_split(splitting, fresh);
}

static void split_on_core_type(size_t core_type, int cpu, void *context)
{
	struct splitting *splitting = context;
	const struct counter_set *set = splitting->set;

	splitting->core_type = core_type;
	splitting->cpu = cpu;
	for (size_t i = 0; i < splitting->group_count; i++) {
		splitting->group = &set->plan->groups.items[i];
		splitting->members = &set->members[splitting->group->first];
		if (splitting->group->count < 2 || !counter_set_group_uses_core(set, i) ||
		    members_that_run(splitting) == splitting->group->count)
			continue;
		splitting->has_rivals = !splitting->pinned;
		if (any_member_runs(splitting))
			split_group(splitting);
		if (splitting->in_use)
			prefer_split_in_use(splitting);
	}
}

void split_groups(struct counter_set *set, size_t count)
{
	if (set->uses_core && count)
		probe_on_each_core_type(
			set->cores, split_on_core_type,
			&(struct splitting){ .set = set, .group_count = count, .pinned = true });
}

bool split_around_rivals(struct counter_set *set, const struct counter_set *in_use)
{
	struct splitting splitting = { .set = set,
				       .in_use = in_use,
				       .group_count = set->plan->groups.len };

	if (set->uses_core)
		probe_on_each_core_type(set->cores, split_on_core_type, &splitting);
	return splitting.has_rivals;
}
