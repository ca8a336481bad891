#include "config/binder.h"

#include "counter/group.h"
#include "util/text.h"

#define UNPLANNED SIZE_MAX
#define NOT_FOUND SIZE_MAX

struct search {
	const struct named_event *events;
	size_t count;
	enum scope scope;
	/* With `-e cycles:u,instructions:u`, a formula's plain names take this event's levels. */
	const struct event *levels;
};

static size_t configured_count(const struct binder *binder)
{
	return binder->closed ? 0 : binder->config->groups.len;
}

static const struct group_def *candidate(const struct binder *binder, size_t index)
{
	size_t configured = configured_count(binder);

	return index < configured ? &binder->config->groups.items[index]
				  : &binder->own.items[index - configured];
}

static size_t position_in(const struct group_def *group, const struct event *wanted,
			  const struct event *levels)
{
	for (size_t i = 0; i < group->events.len; i++) {
		const struct event *event = &group->events.items[i].event;

		if (event_same_source(event, wanted) &&
		    (event_is_clock(event) || event_same_levels(event, levels ? levels : wanted)))
			return i;
	}
	return NOT_FOUND;
}

/*
 * The group with the lowest cost is chosen. In order of weight, it should have the right scope, be
 * the user's own, be in the plan already or packed for it, and be small.
 */
static size_t cost(const struct binder *binder, size_t index, enum scope scope)
{
	const struct group_def *group = candidate(binder, index);
	size_t rank = 4 * (size_t) !(group->scopes & SCOPE_BIT(scope)) +
		      2 * (size_t)group->built_in +
		      (binder->planned.items[index] == UNPLANNED && !group->packed);

	return rank * (GROUP_MAX_MEMBERS + 1) + (binder->closed ? 0 : group->events.len);
}

static size_t best_group(const struct binder *binder, struct search search)
{
	size_t best = NOT_FOUND;

	for (size_t index = 0; index < binder->planned.len; index++) {
		size_t found = 0;

		while (found < search.count &&
		       position_in(candidate(binder, index), &search.events[found].event,
				   search.levels) != NOT_FOUND)
			found++;
		if (found == search.count &&
		    (best == NOT_FOUND ||
		     cost(binder, index, search.scope) < cost(binder, best, search.scope)))
			best = index;
	}
	return best;
}

static size_t best_group_for_one(const struct binder *binder, struct search search, size_t event)
{
	search.events += event;
	search.count = 1;
	return best_group(binder, search);
}

static bool all_found(const struct binder *binder, struct search search)
{
	for (size_t i = 0; i < search.count; i++)
		if (best_group_for_one(binder, search, i) == NOT_FOUND)
			return false;
	return true;
}

static bool choose_levels(const struct binder *binder, struct search *search)
{
	if (all_found(binder, *search))
		return true;
	for (size_t i = 0; i < search->count; i++)
		if (search->events[i].event.levels_chosen)
			return false;
	vec_each(group, &binder->own) {
		vec_each(given, &group->events) {
			search->levels = &given->event;
			if (event_same_source(&given->event, &search->events[0].event) &&
			    all_found(binder, *search))
				return true;
		}
	}
	return false;
}

static unsigned proc_fallback_for(const struct event *event)
{
	static const enum input tools[] = {
		[TOOL_DURATION_TIME] = INPUT_INTERVAL,
		[TOOL_USER_TIME] = INPUT_USER_TIME,
		[TOOL_SYSTEM_TIME] = INPUT_SYSTEM_TIME,
	};

	if (event->class == EVENT_TOOL)
		return INPUT_BIT(tools[event->attr.config]);
	if (event_is_software(event, PERF_COUNT_SW_CONTEXT_SWITCHES))
		return INPUT_BIT(INPUT_VOLUNTARY_SWITCHES) | INPUT_BIT(INPUT_FORCED_SWITCHES);
	return event_is_software(event, PERF_COUNT_SW_CPU_MIGRATIONS) ? INPUT_BIT(INPUT_MIGRATIONS)
								      : 0;
}

static void add_counter(struct plan *plan, const struct named_event *named)
{
	size_t length = strlen(named->name);
	size_t repeats = 0;

	vec_each(other, &plan->counters)
		repeats += !strncmp(other->name, named->name, length) &&
			   (!other->name[length] || other->name[length] == '#');
	struct plan_counter counter = {
		.name = repeats ? xasprintf("%s#%zu", named->name, repeats + 1)
				: xstrdup(named->name),
		.event = named->event,
		.group = plan->groups.len,
		.proc_fallback = proc_fallback_for(&named->event),
	};

	*vec_push(&plan->counters) = counter;
}

static const struct plan_group *plan_group(struct binder *binder, size_t index, unsigned scopes)
{
	const struct group_def *def = candidate(binder, index);
	struct plan *plan = binder->plan;

	if (binder->planned.items[index] == UNPLANNED) {
		struct plan_group group = {
			.name = def->name ? xstrdup(def->name)
					  : xasprintf("%zu", plan->groups.len + 1),
			.first = plan->counters.len,
			.count = def->events.len,
		};

		vec_each(event, &def->events)
			add_counter(plan, event);
		binder->planned.items[index] = plan->groups.len;
		if (def->packed)
			binder->own.items[index - configured_count(binder)].sealed = true;
		*vec_push(&plan->groups) = group;
	}
	struct plan_group *group = &plan->groups.items[binder->planned.items[index]];

	group->scopes |= scopes & def->scopes;
	for (size_t i = 0; scopes & SCOPE_BIT(SCOPE_TASK) && i < group->count; i++)
		plan->inputs |= plan->counters.items[group->first + i].proc_fallback;
	return group;
}

static struct group_def *new_group(struct binder *binder)
{
	struct group_def *group = vec_push(&binder->own);

	*vec_push(&binder->planned) = UNPLANNED;
	group->scopes = ALL_SCOPES;
	group->built_in = true;
	return group;
}

static void add_to_group(struct group_def *group, const struct named_event *event)
{
	*vec_push(&group->events) = (struct named_event){ xstrdup(event->name), event->event };
}

/* Finds a group with all of the events, or else one with all of the core events. */
static size_t best_shared_group(const struct binder *binder, struct search search)
{
	size_t best = best_group(binder, search);

	if (best != NOT_FOUND)
		return best;
	struct named_event *core = xcalloc(search.count, sizeof(*core));
	size_t count = 0;

	for (size_t i = 0; i < search.count; i++)
		if (search.events[i].event.class == EVENT_CORE)
			core[count++] = search.events[i];
	search.events = core;
	search.count = count;
	best = count ? best_group(binder, search) : NOT_FOUND;
	free(core);
	return best;
}

/* Whether some core events are for one core type of a hybrid CPU, and the others for any. */
static bool mixes_core_types(struct search search)
{
	const char *type = NULL;
	bool for_any = false;

	for (size_t i = 0; i < search.count; i++) {
		const struct event *event = &search.events[i].event;

		if (event->class != EVENT_CORE)
			continue;
		if (!text_after(event->pmu, "cpu_"))
			for_any = true;
		else if (type && strcmp(type, event->pmu) != 0)
			return false;
		else
			type = event->pmu;
	}
	return type && for_any;
}

/*
 * If a core event is in no group, all of the formula's core events get a new group together. So
 * they do if only a group keeps them to one core type. Any other event that is in no group gets a
 * group of its own.
 */
static void make_missing_groups(struct binder *binder, struct search search)
{
	bool core_missing =
		mixes_core_types(search) && best_shared_group(binder, search) == NOT_FOUND;
	struct group_def *core = NULL;

	for (size_t i = 0; i < search.count; i++) {
		if (best_group_for_one(binder, search, i) != NOT_FOUND)
			continue;
		if (search.events[i].event.class == EVENT_CORE)
			core_missing = true;
		else
			add_to_group(new_group(binder), &search.events[i]);
	}
	for (size_t i = 0; core_missing && i < search.count; i++) {
		if (search.events[i].event.class != EVENT_CORE)
			continue;
		if (!core || core->events.len == GROUP_MAX_MEMBERS)
			core = new_group(binder);
		add_to_group(core, &search.events[i]);
	}
}

bool binder_allows(const struct binder *binder, const struct named_event *events, size_t count)
{
	struct search search = { .events = events, .count = count, .scope = SCOPE_TASK };

	return !binder->closed || binder->may_add || choose_levels(binder, &search);
}

void binder_pack(struct binder *binder, const struct named_event *events, size_t count,
		 const struct table_metric *metric)
{
	if (binder->closed)
		return;
	packer_add(&binder->packer, &binder->own, events, count, metric);
	while (binder->planned.len < configured_count(binder) + binder->own.len)
		*vec_push(&binder->planned) = UNPLANNED;
}

void binder_bind(struct binder *binder, const struct named_event *events, size_t count,
		 enum scope scope, size_t *counters)
{
	struct search search = { .events = events, .count = count, .scope = scope };

	if (!binder->closed || !choose_levels(binder, &search)) {
		search.levels = NULL;
		make_missing_groups(binder, search);
	}
	size_t shared = best_shared_group(binder, search);

	for (size_t i = 0; i < count; i++) {
		const struct event *event = &events[i].event;
		size_t index = shared;

		if (index == NOT_FOUND ||
		    position_in(candidate(binder, index), event, search.levels) == NOT_FOUND)
			index = best_group_for_one(binder, search, i);
		counters[i] = plan_group(binder, index, SCOPE_BIT(scope))->first +
			      position_in(candidate(binder, index), event, search.levels);
	}
}

/* The ticks were taken by the recorded groups, so the plan must have just those, in order. */
static void adopt_recorded_groups(struct binder *binder, const struct plan *recorded)
{
	struct plan *plan = binder->plan;

	binder->closed = true;
	vec_each(group, &recorded->groups) {
		struct group_def *def = new_group(binder);

		def->scopes = group->scopes;
		binder->planned.items[plan->groups.len] = plan->groups.len;
		*vec_push(&plan->groups) = (struct plan_group){
			.name = xstrdup(group->name),
			.first = group->first,
			.count = group->count,
			.scopes = group->scopes,
		};
	}
	vec_each(counter, &recorded->counters) {
		struct plan_counter *copy = vec_push(&plan->counters);

		*copy = *counter;
		copy->name = xstrdup(counter->name);
		add_to_group(&binder->own.items[counter->group],
			     &(struct named_event){ counter->name, counter->event });
	}
}

bool binder_init(struct binder *binder, struct plan *plan, const struct config *config,
		 const char *events, struct error *error)
{
	*binder = (struct binder){ .plan = plan, .config = config, .closed = events };
	if (config->recorded) {
		adopt_recorded_groups(binder, config->recorded);
		return true;
	}
	if (events && !config_event_groups(config, events, &binder->own, false, error))
		return false;
	for (size_t i = 0; i < configured_count(binder) + binder->own.len; i++)
		*vec_push(&binder->planned) = UNPLANNED;
	for (size_t i = 0; i < binder->own.len; i++)
		plan_group(binder, i, plan->scopes);
	return true;
}

void binder_done(struct binder *binder)
{
	group_defs_done(&binder->own);
	vec_free(&binder->planned);
}
