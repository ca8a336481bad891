#include "stat/setup.h"

#include <unistd.h>

#include "counter/cgroup_dir.h"
#include "counter/kernel.h"
#include "counter/refusal.h"

static unsigned needed_inputs(const struct setup *setup)
{
	unsigned needed = 0;

	for (size_t i = 0; i < setup->plan->counters.len; i++)
		if (setup->set.members[i].status != PTOP_EXACT)
			needed |= setup->plan->counters.items[i].proc_fallback;
	vec_each(metric, &setup->plan->metrics)
		vec_each(operand, &metric->value.operands[setup->set.scope])
			if (operand->kind == REF_INPUT)
				needed |= INPUT_BIT(operand->index);
	return needed & ~INPUT_BIT(INPUT_INTERVAL);
}

static bool check_something_counts(const struct setup *setup, struct error *error)
{
	const struct counter_set *set = &setup->set;
	size_t count = setup->plan->counters.len;
	size_t refused = count;

	for (size_t i = count; i--;) {
		const struct member *member = &set->members[i];
		const struct plan_counter *counter = &setup->plan->counters.items[i];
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
		refusal_explain(error, setup->plan->counters.items[refused].name,
				&set->members[refused], set->scope);
	return refused == count;
}

static bool open_cgroups(struct setup *setup, struct error *error)
{
	vec_each(group, &setup->plan->groups) {
		const char *name = selection_cgroup(setup->selection, group->first);

		if (!name)
			break;
		int fd = *vec_push(&setup->cgroup_fds) = *name ? cgroup_dir_open(name, error) : -1;

		if (*name && fd < 0)
			return false;
	}
	return true;
}

bool setup_init(struct setup *setup, const struct stat_request *request,
		const struct selection *selection, struct error *error)
{
	*setup = (struct setup){ .request = request,
				 .selection = selection,
				 .plan = selection->plan,
				 .clock.status = PTOP_NOT_SUPPORTED };
	bool uses_core = false;
	bool uses_tools = false;

	vec_each(counter, &setup->plan->counters) {
		uses_core |= counter->event.class == EVENT_CORE;
		uses_tools |= counter->event.class == EVENT_TOOL;
	}
	if (uses_core)
		core_pmus_read(&setup->cores, kernel_root());
	counter_set_init(&setup->set, setup->plan, selection->scope, &setup->cores);
	setup->probes = xcalloc(setup->plan->counters.len, sizeof(*setup->probes));
	setup->inputs = needed_inputs(setup);
	struct event clock;

	if ((setup->inputs || uses_tools) && event_parse(&clock, "task-clock", error))
		member_prepare(&setup->clock, &clock, selection->scope, &setup->cores);
	return check_something_counts(setup, error) && open_cgroups(setup, error);
}

void setup_done(struct setup *setup)
{
	vec_each(fd, &setup->cgroup_fds)
		if (*fd >= 0)
			close(*fd);
	vec_free(&setup->cgroup_fds);
	counter_set_done(&setup->set);
	free(setup->probes);
}

bool setup_narrowed(const struct setup *setup, size_t counter)
{
	const struct event *event = &setup->set.members[counter].event;

	return !event->levels_chosen &&
	       (event->class == EVENT_TOOL ? &setup->clock.event : event)->attr.exclude_kernel;
}
