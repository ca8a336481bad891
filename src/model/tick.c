#include "model/tick.h"

static void forget_notes(struct tick *tick)
{
	vec_each(task, &tick->tasks) {
		free(task->cmdline);
		free(task->cgroup);
	}
	vec_each(cgroup, &tick->cgroups)
		free(cgroup->path);
	vec_reuse(&tick->tasks);
	vec_reuse(&tick->cgroups);
}

void tick_reset(struct tick *tick, const struct plan *plan)
{
	forget_notes(tick);
	for (int scope = 0; scope < SCOPE_COUNT; scope++)
		tick->counters[scope].len = 0;
	tick->number = 0;
	tick->summary = (struct tick_summary){ 0 };
	vec_reuse(&tick->samples);
	vec_reuse(&tick->readings);
	tick->measures = plan_measures(plan);
}

void tick_done(struct tick *tick)
{
	forget_notes(tick);
	for (int scope = 0; scope < SCOPE_COUNT; scope++)
		vec_free(&tick->counters[scope]);
	vec_free(&tick->tasks);
	vec_free(&tick->cgroups);
	vec_free(&tick->samples);
	vec_free(&tick->readings);
}

void tick_add_task(struct tick *tick, const struct task_info *info)
{
	*vec_push(&tick->tasks) = *info;
}

struct reading *tick_add_sample(struct tick *tick, struct sample sample)
{
	*vec_push(&tick->samples) = sample;
	return vec_extend(&tick->readings, tick->measures);
}
