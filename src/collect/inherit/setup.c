#include "collect/inherit/setup.h"

#include <errno.h>
#include <unistd.h>

#include "collect/split.h"
#include "counter/cgroup_dir.h"
#include "counter/kernel.h"
#include "counter/refusal.h"

static unsigned needed_inputs(const struct inherit_setup *setup)
{
	unsigned needed = 0;

	for (size_t i = 0; i < setup->set.plan->counters.len; i++)
		if (setup->set.members[i].status != PTOP_EXACT)
			needed |= setup->set.plan->counters.items[i].proc_fallback;
	vec_each(metric, &setup->set.plan->metrics)
		vec_each(operand, &metric->value.operands[setup->set.scope])
			if (operand->kind == REF_INPUT)
				needed |= INPUT_BIT(operand->index);
	return needed & ~INPUT_BIT(INPUT_INTERVAL);
}

static bool check_something_counts(const struct inherit_setup *setup, struct error *error)
{
	const struct counter_set *set = &setup->set;
	size_t count = setup->set.plan->counters.len;
	size_t refused = count;

	for (size_t i = count; i--;) {
		const struct member *member = &set->members[i];
		const struct plan_counter *counter = &setup->set.plan->counters.items[i];
		bool has_proc_fallback =
			counter->proc_fallback && setup->clock.status == PTOP_EXACT;

		if (counter->event.class == EVENT_TOOL)
			continue;
		if (member->status == PTOP_EXACT || has_proc_fallback)
			return true;
		if (member->status == PTOP_DENIED || member->status == PTOP_UNMONITORED)
			refused = i;
	}
	if (refused < count)
		refusal_explain(error, setup->set.plan->counters.items[refused].name,
				&set->members[refused], set->scope);
	return refused == count;
}

static bool open_cgroups(struct inherit_setup *setup, struct error *error)
{
	vec_each(group, &setup->set.plan->groups) {
		const char *name = cgroup_of_counter(setup->counted, group->first);

		if (!name)
			break;
		int fd = *vec_push(&setup->cgroup_fds) = *name ? cgroup_dir_open(name, error) : -1;

		if (*name && fd < 0)
			return false;
	}
	vec_each(name, &setup->counted->row_cgroups)
		if ((*vec_push(&setup->row_cgroup_fds) = cgroup_dir_open(*name, error)) < 0)
			return false;
	setup->set.cgroup_fds = setup->cgroup_fds.items;
	return true;
}

static bool check_filters(const struct counter_set *set, struct error *error)
{
	for (size_t i = 0; i < set->plan->counters.len; i++)
		if (set->members[i].event.filter && set->members[i].error == EINVAL)
			return fail(error,
				    "the kernel rejects the filter \"%s\" for %s (the event's "
				    "format file in /sys/kernel/tracing/events names its fields)",
				    set->members[i].event.filter,
				    set->plan->counters.items[i].name);
	return true;
}

/* Intel's top-down events open only together. */
static void ungroup(struct counter_set *set, size_t group_count)
{
	for (size_t i = 0; i < set->plan->counters.len; i++) {
		size_t group = set->plan->counters.items[i].group;
		struct member *member = &set->members[i];

		if (group < group_count && !member_needs_slots(member) &&
		    !member_is_slots(member, NULL))
			memset(member->parts, (int)(i - set->plan->groups.items[group].first),
			       sizeof(member->parts));
	}
}

bool inherit_setup_init(struct inherit_setup *setup, const struct inherit_request *request,
			const struct inherit_plan *counted, struct error *error)
{
	*setup = (struct inherit_setup){ .request = request,
					 .counted = counted,
					 .clock.status = PTOP_NOT_SUPPORTED };
	bool uses_core = false;
	bool uses_tools = false;

	vec_each(counter, &counted->plan->counters) {
		uses_core |= counter->event.class == EVENT_CORE;
		uses_tools |= counter->event.class == EVENT_TOOL;
	}
	if (uses_core)
		core_pmus_read(&setup->cores, kernel_root());
	counter_set_init(&setup->set, counted->plan, counted->scope, &setup->cores);
	if (counted->metrics_ungrouped)
		ungroup(&setup->set, counted->metric_groups);
	else
		split_groups(&setup->set, counted->metric_groups);
	setup->inputs = needed_inputs(setup);
	struct event clock;

	if ((setup->inputs || uses_tools) && event_parse(&clock, "task-clock", error))
		member_prepare(&setup->clock, &clock, counted->scope, &setup->cores);
	return check_filters(&setup->set, error) && check_something_counts(setup, error) &&
	       open_cgroups(setup, error);
}

void inherit_setup_done(struct inherit_setup *setup)
{
	vec_each(fd, &setup->cgroup_fds)
		if (*fd >= 0)
			close(*fd);
	vec_free(&setup->cgroup_fds);
	vec_each(fd, &setup->row_cgroup_fds)
		if (*fd >= 0)
			close(*fd);
	vec_free(&setup->row_cgroup_fds);
	counter_set_done(&setup->set);
	health_done(&setup->health);
}

bool inherit_setup_narrowed(const struct inherit_setup *setup, size_t counter)
{
	const struct event *event = &setup->set.members[counter].event;

	return !event->levels_chosen &&
	       (event->class == EVENT_TOOL ? &setup->clock.event : event)->attr.exclude_kernel;
}
