#include "stat/regroup.h"

#include "counter/group.h"
#include "counter/kernel.h"
#include "util/text.h"

bool regroup_as_one(struct inherit_plan *counted, size_t first_group, struct error *error)
{
	struct plan *plan = counted->plan;

	if (first_group == plan->groups.len)
		return true;
	struct plan_group *group = &plan->groups.items[first_group];

	if (plan->counters.len - group->first > GROUP_MAX_MEMBERS)
		return fail(error, "-g takes at most %d events (make groups with {a,b})",
			    GROUP_MAX_MEMBERS);
	group->count = plan->counters.len - group->first;
	for (size_t i = group->first; i < plan->counters.len; i++)
		plan->counters.items[i].group = first_group;
	while (plan->groups.len > first_group + 1)
		free(plan->groups.items[--plan->groups.len].name);
	return true;
}

/* Gives perf's name for the counter on one PMU. A name that the user gave with name= stays. */
static char *name_on_pmu(const struct plan_counter *counter, const char *pmu, bool is_core_type)
{
	const char *name = counter->name, *terms = strchr(name, '/');
	int length = (int)strcspn(name, "#");

	if (*counter->event.label)
		return xstrdup(name);
	if (terms && *counter->event.pmu)
		return xasprintf("%s%s", pmu, terms);
	return is_core_type ? xasprintf("%s/%.*s/", pmu, length, name)
			    : xasprintf("%.*s [%s]", length, name, pmu);
}

static bool spans_core_types(const struct event *event)
{
	return event->class == EVENT_CORE && !*event->pmu;
}

/* False if the name is one that only other core types list. */
static bool choose_core_type(struct event *event, const struct pmu *core)
{
	size_t count = event->variant_count;

	text_copy(event->pmu, sizeof(event->pmu), core->name);
	for (size_t i = 0; i < count; i++) {
		if (event->variants[i].type != core->type)
			continue;
		event->variants[0] = event->variants[i];
		event->variant_count = 1;
		return true;
	}
	return !count;
}

bool regroup_on_core_type(struct plan *plan, const char *type, struct error *error)
{
	const struct pmu *chosen = NULL;
	struct core_pmus cores;
	char known[256] = "";

	core_pmus_read(&cores, kernel_root());
	if (cores.count < 2)
		return fail(error,
			    "--cputype needs a CPU with several types of core (leave it out)");
	for (const struct pmu *core = cores.pmus; core < cores.pmus + cores.count; core++) {
		const char *mark = strchr(core->name, '_');
		const char *own_type = mark ? mark + 1 : core->name;

		if (!strcmp(type, own_type) || !strcmp(type, core->name))
			chosen = core;
		text_append(known, sizeof(known), "%s%s", *known ? " or " : "", own_type);
	}
	if (!chosen)
		return fail(error, "this CPU has no cores of type \"%s\" (use %s)", type, known);
	vec_each(counter, &plan->counters) {
		if (!spans_core_types(&counter->event))
			continue;
		char *name = name_on_pmu(counter, chosen->name, true);

		free(counter->name);
		counter->name = name;
		if (!choose_core_type(&counter->event, chosen))
			counter->event.encoded = PTOP_NOT_SUPPORTED;
	}
	return true;
}

/* One counter of the new plan. `part` is the place of its PMU among those that were summed. */
struct piece {
	struct plan_counter counter;
	char *cgroup;
	size_t part, order;
};

struct division {
	VEC(struct piece) pieces;
	const struct plan_counter *whole;
	const char *cgroup;
	size_t parts; /* that `whole` has had so far */
};

/* `pmu` is NULL for a counter that is no sum. */
static void add_piece(const struct pmu *pmu, void *context)
{
	struct division *division = context;
	struct piece piece = { *division->whole, NULL, division->parts++, division->pieces.len };
	struct event *event = &piece.counter.event;

	if (pmu && pmu->core && !choose_core_type(event, pmu))
		return;
	if (pmu && !pmu->core) {
		text_copy(event->pmu, sizeof(event->pmu), pmu->name);
		event->attr.type = pmu->type;
	}
	piece.counter.name = *event->pmu
				     ? name_on_pmu(division->whole, event->pmu, pmu && pmu->core)
				     : xstrdup(division->whole->name);
	replace_string(&piece.cgroup, division->cgroup);
	*vec_push(&division->pieces) = piece;
}

static int by_group_and_part(const void *a, const void *b)
{
	const struct piece *first = a, *second = b;

	if (first->counter.group != second->counter.group)
		return ORDER(first->counter.group, second->counter.group);
	return first->part != second->part ? ORDER(first->part, second->part)
					   : ORDER(first->order, second->order);
}

static void divide(struct division *division, const struct core_pmus *cores)
{
	const struct event *event = &division->whole->event;
	struct pmu pmu;

	division->parts = 0;
	if (cores->count > 1 && spans_core_types(event))
		for (size_t i = 0; i < cores->count; i++)
			add_piece(&cores->pmus[i], division);
	else if (pmu_read(&pmu, kernel_root(), event->pmu) && pmu.instances)
		pmu_each_instance(kernel_root(), event->pmu, add_piece, division);
	else
		add_piece(NULL, division);
}

void regroup_by_pmu(struct inherit_plan *counted, size_t first_group)
{
	struct plan *plan = counted->plan;
	struct division division = { .whole = NULL };
	struct core_pmus cores;

	if (first_group == plan->groups.len)
		return;
	size_t first = plan->groups.items[first_group].first;

	core_pmus_read(&cores, kernel_root());
	for (size_t i = first; i < plan->counters.len; i++) {
		division.whole = &plan->counters.items[i];
		division.cgroup = cgroup_of_counter(counted, i);
		divide(&division, &cores);
		free(plan->counters.items[i].name);
	}
	plan->counters.len = first;
	while (counted->cgroups.len > first)
		free(counted->cgroups.items[--counted->cgroups.len]);
	while (plan->groups.len > first_group)
		free(plan->groups.items[--plan->groups.len].name);
	vec_sort(&division.pieces, by_group_and_part);
	vec_each(piece, &division.pieces) {
		struct plan_counter *counter = vec_push(&plan->counters);

		if (piece == division.pieces.items || piece->part != piece[-1].part ||
		    piece->counter.group != piece[-1].counter.group) {
			struct plan_group group = { .name = xasprintf("%zu", plan->groups.len + 1),
						    .first = plan->counters.len - 1,
						    .scopes = ALL_SCOPES };

			*vec_push(&plan->groups) = group;
		}
		*counter = piece->counter;
		counter->group = plan->groups.len - 1;
		plan->groups.items[counter->group].count++;
		if (piece->cgroup)
			*vec_push(&counted->cgroups) = piece->cgroup;
	}
	vec_free(&division.pieces);
}
