#include "collect/watch.h"

static bool takes_core_counter(const struct member *member)
{
	return member->status == PTOP_EXACT && member->event.class == EVENT_CORE;
}

static size_t descriptors_for(const struct counter_set *set, const struct member *member)
{
	if (member->status != PTOP_EXACT)
		return 0;
	bool on_each_core_type = takes_core_counter(member) && set->scope == SCOPE_TASK;

	return on_each_core_type && set->cores->count > 1 ? set->cores->count : 1;
}

void counter_set_init(struct counter_set *set, const struct plan *plan, enum scope scope,
		      const struct core_pmus *cores)
{
	counter_set_init_for(set, plan, scope, SCOPE_BIT(scope), cores);
}

void counter_set_init_for(struct counter_set *set, const struct plan *plan, enum scope scope,
			  unsigned wanted, const struct core_pmus *cores)
{
	*set = (struct counter_set){ .plan = plan, .cores = cores, .scope = scope };
	set->members = xcalloc(plan->counters.len, sizeof(*set->members));
	for (size_t i = 0; i < plan->counters.len; i++) {
		const struct plan_counter *counter = &plan->counters.items[i];
		struct member *member = &set->members[i];

		if (plan->groups.items[counter->group].scopes & wanted)
			member_prepare(member, &counter->event, scope, cores);
		else
			member->status = PTOP_NOT_SUPPORTED;
		set->descriptors += descriptors_for(set, member);
		set->uses_core |= takes_core_counter(member);
	}
}

void counter_set_done(struct counter_set *set)
{
	free(set->members);
	set->members = NULL;
}

void counter_set_distrust(struct counter_set *set, size_t counter)
{
	struct member *member = &set->members[counter];

	if (member->status != PTOP_EXACT)
		return;
	set->descriptors -= descriptors_for(set, member);
	member->status = PTOP_UNRELIABLE;
	set->uses_core = false;
	for (size_t i = 0; i < set->plan->counters.len; i++)
		set->uses_core |= takes_core_counter(&set->members[i]);
}

bool counter_set_equal(const struct counter_set *a, const struct counter_set *b)
{
	for (size_t i = 0; i < a->plan->counters.len; i++)
		if (a->members[i].status != b->members[i].status ||
		    a->members[i].part != b->members[i].part ||
		    !event_same_levels(&a->members[i].event, &b->members[i].event))
			return false;
	return true;
}

void counter_set_report(const struct counter_set *set, struct tick *tick)
{
	for (size_t i = 0; i < set->plan->counters.len; i++) {
		const struct member *member = &set->members[i];
		bool in_scope = set->plan->groups.items[set->plan->counters.items[i].group].scopes &
				SCOPE_BIT(set->scope);

		*vec_push(&tick->counters[set->scope]) =
			(struct counter_state){ in_scope ? member->status : PTOP_NOT_SUPPORTED,
						event_mode(&member->event), member->part };
	}
}

bool counter_set_group_uses_core(const struct counter_set *set, size_t index)
{
	const struct plan_group *group = &set->plan->groups.items[index];

	for (size_t i = 0; i < group->count; i++)
		if (takes_core_counter(&set->members[group->first + i]))
			return true;
	return false;
}

bool counter_set_group_names_a_pmu(const struct counter_set *set, size_t index)
{
	const struct plan_group *group = &set->plan->groups.items[index];

	for (size_t i = 0; i < group->count; i++)
		if (*set->plan->counters.items[group->first + i].event.pmu)
			return true;
	return false;
}

void counter_set_unknown(const struct counter_set *set, enum ptop_status why, uint64_t time_ns,
			 struct reading *readings)
{
	for (size_t i = 0; i < set->plan->counters.len; i++) {
		enum ptop_status status = set->members[i].status;

		readings[i] = reading_unknown(status == PTOP_EXACT ? why : status, time_ns);
	}
}

struct watch *watch_open(const struct counter_set *set, struct group_target target)
{
	size_t count = set->plan->groups.len;
	struct watch *watch = xcalloc(1, sizeof(*watch) + count * sizeof(struct group *));

	watch->group_count = count;
	for (size_t i = 0; i < count; i++) {
		const struct plan_group *planned = &set->plan->groups.items[i];

		if (target.inherit && counter_set_group_uses_core(set, i))
			continue;
		struct group *group = group_open(&set->members[planned->first], planned->count,
						 set->cores, target);

		watch->groups[i] = group;
		if (group)
			watch->descriptors += group_descriptors(group);
		if (group && !watch->error)
			watch->error = group_open_error(group);
	}
	return watch;
}

void watch_close(struct watch *watch)
{
	for (size_t i = 0; watch && i < watch->group_count; i++)
		group_close(watch->groups[i]);
	free(watch);
}

bool watch_read(struct watch *watch, const struct counter_set *set, struct reading *readings)
{
	bool sound = true;

	counter_set_unknown(set, PTOP_UNMONITORED, 0, readings);
	for (size_t i = 0; i < watch->group_count; i++)
		if (watch->groups[i])
			sound &= group_read(watch->groups[i],
					    &readings[set->plan->groups.items[i].first]);
	/* Other targets have what this one lacks, and no sum over them may pass for whole. */
	for (size_t i = 0; watch->error && i < set->plan->counters.len; i++)
		if (readings[i].status == PTOP_NOT_SUPPORTED &&
		    set->members[i].status == PTOP_EXACT &&
		    !counter_set_group_names_a_pmu(set, set->plan->counters.items[i].group))
			readings[i].unwatched = 1;
	return sound;
}

void watch_enable_core(struct watch *watch, const struct counter_set *set, bool enable)
{
	for (size_t i = 0; i < watch->group_count; i++)
		if (watch->groups[i] && counter_set_group_uses_core(set, i))
			group_enable(watch->groups[i], enable);
}

uint64_t readings_time(const struct reading *readings, size_t count)
{
	uint64_t longest = 0;

	for (size_t i = 0; i < count; i++)
		if (readings[i].enabled > longest)
			longest = readings[i].enabled;
	return longest;
}

void readings_post(struct reading **account, const struct reading *readings, size_t count)
{
	if (!*account)
		*account = xcalloc(count, sizeof(**account));
	for (size_t i = 0; i < count; i++) {
		enum ptop_status status = status_weakest((*account)[i].status, readings[i].status);

		reading_add(&(*account)[i], &readings[i]);
		(*account)[i].status = status;
	}
}
