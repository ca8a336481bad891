#include "collect/counter_set.h"

#include <sys/param.h>

static bool takes_core_counter(const struct member *member)
{
	return member->status == PTOP_EXACT && member->event.class == EVENT_CORE;
}

static void count_descriptors(struct counter_set *set)
{
	set->descriptors = 0;
	set->uses_core = false;
	for (size_t i = 0; i < set->plan->counters.len; i++) {
		bool on_core = takes_core_counter(&set->members[i]);

		set->descriptors +=
			on_core ? set->core_types : set->members[i].status == PTOP_EXACT;
		set->uses_core |= on_core;
	}
	if (set->uses_core && set->core_types > 1)
		set->descriptors += residency_most_descriptors(set->cores);
}

static void prepare_set(struct counter_set *set, unsigned wanted, bool with_guests)
{
	const struct plan *plan = set->plan;

	set->core_types = set->scope == SCOPE_TASK ? MAX(set->cores->count, 1) : 1;
	set->members = xcalloc(plan->counters.len, sizeof(*set->members));
	for (size_t i = 0; i < plan->counters.len; i++) {
		const struct plan_counter *counter = &plan->counters.items[i];
		struct event event = counter->event;

		if (with_guests && event.class == EVENT_CORE && !event.guest_chosen &&
		    !event.levels_chosen && !event.attr.precise_ip)
			event.attr.exclude_guest = 0;
		if (plan->groups.items[counter->group].scopes & wanted)
			member_prepare(&set->members[i], &event, set->scope, set->cores);
		else
			set->members[i].status = PTOP_NOT_SUPPORTED;
	}
	count_descriptors(set);
}

void counter_set_init(struct counter_set *set, const struct plan *plan, enum scope scope,
		      const struct core_pmus *cores)
{
	*set = (struct counter_set){ .plan = plan, .cores = cores, .scope = scope };
	prepare_set(set, SCOPE_BIT(scope), false);
}

void counter_set_init_for(struct counter_set *set, const struct plan *plan, enum scope scope,
			  unsigned wanted, const struct core_pmus *cores)
{
	*set = (struct counter_set){ .plan = plan, .cores = cores, .scope = scope };
	prepare_set(set, wanted, true);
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
	member->status = PTOP_UNRELIABLE;
	count_descriptors(set);
}

bool counter_set_equal(const struct counter_set *a, const struct counter_set *b)
{
	for (size_t i = 0; i < a->plan->counters.len; i++)
		if (a->members[i].status != b->members[i].status ||
		    memcmp(a->members[i].parts, b->members[i].parts, sizeof(a->members[i].parts)) !=
			    0 ||
		    !event_same_levels(&a->members[i].event, &b->members[i].event))
			return false;
	return true;
}

/* Core types can have different splits. A frame reports the highest part. */
static unsigned reported_part(const struct member *member)
{
	unsigned part = 0;

	for (size_t i = 0; i < ARRAY_LEN(member->parts); i++)
		part = MAX(part, member->parts[i]);
	return part;
}

void counter_set_report(const struct counter_set *set, struct tick *tick)
{
	for (size_t i = 0; i < set->plan->counters.len; i++) {
		const struct member *member = &set->members[i];
		bool in_scope = set->plan->groups.items[set->plan->counters.items[i].group].scopes &
				SCOPE_BIT(set->scope);

		*vec_push(&tick->counters[set->scope]) =
			(struct counter_state){ in_scope ? member->status : PTOP_NOT_SUPPORTED,
						event_mode(&member->event), reported_part(member) };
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

void counter_set_mark_unsupported(const struct counter_set *set, uint64_t time_ns,
				  struct reading *readings)
{
	for (size_t i = 0; i < set->plan->counters.len; i++)
		if (readings[i].status == PTOP_NOT_SUPPORTED && !readings[i].enabled &&
		    set->members[i].status == PTOP_EXACT && !set->members[i].pmu.package &&
		    !counter_set_group_names_a_pmu(set, set->plan->counters.items[i].group))
			readings[i].unwatched = MAX(time_ns, 1);
}

uint64_t counter_set_time(const struct counter_set *set, const struct reading *readings)
{
	uint64_t longest = 0;

	for (size_t i = 0; i < set->plan->counters.len; i++) {
		uint64_t time = 0;

		for (size_t type = 0; type < set->core_types; type++)
			time += readings[type * plan_measures(set->plan) + i].enabled;
		longest = MAX(longest, time);
	}
	return longest;
}
