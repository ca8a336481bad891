#include "collect/split.h"

#include "probe/probe.h"

typedef uint64_t member_mask;

struct splitting {
	const struct counter_set *set;
	const struct plan_group *group;
	struct member *members;
};

static member_mask bit(size_t member)
{
	return UINT64_C(1) << member;
}

static bool runs(const struct splitting *splitting, member_mask mask)
{
	struct member *trial = xcalloc(splitting->group->count, sizeof(*trial));
	size_t count = 0;

	for (size_t i = 0; i < splitting->group->count; i++) {
		if (mask & bit(i)) {
			trial[count] = splitting->members[i];
			trial[count++].part = 0;
		}
	}
	bool together = probe_runs_together(trial, count, splitting->set->cores);

	free(trial);
	return together;
}

/* Joins the parts that these members are in, if the result runs. */
static void try_joining(const struct splitting *splitting, member_mask wanted)
{
	struct member *members = splitting->members;
	member_mask parts = 0, joined = 0;

	for (size_t i = 0; i < splitting->group->count; i++)
		parts |= wanted & bit(i) ? bit(members[i].part) : 0;
	for (size_t i = 0; i < splitting->group->count; i++)
		joined |= parts & bit(members[i].part) ? bit(i) : 0;
	if (__builtin_popcountll(parts) < 2 || !runs(splitting, joined))
		return;
	for (size_t i = 0; i < splitting->group->count; i++)
		if (joined & bit(i))
			members[i].part = (unsigned)__builtin_ctzll(parts);
}

static void split_group(const struct splitting *splitting)
{
	const struct plan *plan = splitting->set->plan;
	const struct plan_group *group = splitting->group;

	for (size_t i = 0; i < group->count; i++)
		splitting->members[i].part = (unsigned)i;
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

void split_groups(struct counter_set *set)
{
	for (size_t i = 0; i < set->plan->groups.len; i++) {
		const struct plan_group *group = &set->plan->groups.items[i];
		struct splitting splitting = { set, group, &set->members[group->first] };

		if (group->count > 1 && counter_set_group_uses_core(set, i) &&
		    !runs(&splitting, UINT64_MAX))
			split_group(&splitting);
	}
}
