#include "pipeline/tick_filter.h"

#include "util/text.h"

typedef VEC(uint64_t) id_list;

/* The ids of the chosen processes and their threads, and the processes' pids. Both are sorted. */
struct chosen {
	id_list ids, pids;
};

static int compare_ids(const void *a, const void *b)
{
	return ORDER(*(const uint64_t *)a, *(const uint64_t *)b);
}

static bool holds(const id_list *list, uint64_t id)
{
	return list->len && bsearch(&id, list->items, list->len, sizeof(id), compare_ids);
}

static bool has_pid(const struct tick_filter *filter, pid_t pid)
{
	for (size_t i = 0; i < filter->pid_count; i++)
		if (filter->pids[i] == pid)
			return true;
	return !filter->pid_count;
}

static bool is_chosen_process(const struct tick_filter *filter, const struct task_info *info)
{
	uint64_t uid;

	return !info->process_id && has_pid(filter, info->pid) &&
	       (!filter->user || !strcmp(info->user, filter->user) ||
		(text_to_u64(filter->user, &uid) && uid == info->uid));
}

static struct chosen choose(const struct tick_filter *filter, const struct tick *whole)
{
	struct chosen chosen = { .ids.len = 0 };
	id_list processes = { 0 };

	vec_each(info, &whole->tasks) {
		if (is_chosen_process(filter, info)) {
			*vec_push(&processes) = info->id;
			*vec_push(&chosen.pids) = (uint64_t)info->pid;
		}
	}
	vec_sort(&processes, compare_ids);
	vec_each(info, &whole->tasks)
		if (holds(&processes, info->process_id ? info->process_id : info->id))
			*vec_push(&chosen.ids) = info->id;
	vec_free(&processes);
	vec_sort(&chosen.ids, compare_ids);
	vec_sort(&chosen.pids, compare_ids);
	return chosen;
}

static void copy_tasks(struct tick *tick, const struct tick *whole,
		       const struct tick_filter *filter, const struct chosen *chosen)
{
	vec_each(info, &whole->tasks) {
		if (!holds(&chosen->ids, info->id))
			continue;
		struct task_info *copy = vec_push(&tick->tasks);

		*copy = *info;
		copy->target |= filter->pid_count && !info->process_id;
		if (filter->no_cmdlines)
			copy->cmdline = NULL;
		if (filter->no_traces)
			memset(copy->behind, 0, sizeof(copy->behind));
	}
}

static bool keeps_sample(const struct tick_filter *filter, const struct chosen *chosen,
			 const struct sample *sample)
{
	switch (sample->kind) {
	case ROW_PROCESS:
	case ROW_THREAD:
		return holds(&chosen->ids, sample->id);
	case ROW_CGROUP:
		return !filter->no_traces;
	case ROW_IDLE:
	case ROW_OUTSIDE:
	case ROW_UNATTRIBUTED:
		return !tick_filter_chooses(filter);
	default:
		return true;
	}
}

static void copy_samples(struct tick *tick, const struct tick *whole,
			 const struct tick_filter *filter, const struct chosen *chosen)
{
	for (size_t i = 0; i < whole->samples.len; i++)
		if (keeps_sample(filter, chosen, &whole->samples.items[i]))
			memcpy(tick_add_sample(tick, whole->samples.items[i]),
			       tick_readings(whole, i), whole->measures * sizeof(struct reading));
}

static void copy_quotas(struct tick *tick, const struct tick *whole,
			const struct tick_filter *filter, const struct chosen *chosen)
{
	vec_each(note, &whole->quotas) {
		struct quota_note copy = { note->path, note->cpus, note->held_ns };

		vec_each(pid, &note->pids)
			if (!filter->no_traces || holds(&chosen->pids, (uint64_t)*pid))
				*vec_push(&copy.pids) = *pid;
		if (copy.pids.len || !filter->no_traces)
			*vec_push(&tick->quotas) = copy;
	}
}

/* The profile of a CPU, a cgroup or the machine has the functions of whoever ran there. */
static bool keeps_alert(const struct tick_filter *filter, const struct chosen *chosen,
			const struct firing *firing, bool is_profile)
{
	if (firing->scope != RULE_TASK)
		return !filter->no_traces || (!is_profile && firing->scope != RULE_CGROUP);
	/* A profile may come after its process has gone. */
	return !tick_filter_chooses(filter) || holds(&chosen->pids, (uint64_t)firing->pid) ||
	       (!filter->user && has_pid(filter, firing->pid));
}

static void copy_alerts(struct tick *tick, const struct tick *whole,
			const struct tick_filter *filter, const struct chosen *chosen)
{
	vec_each(firing, &whole->fired.firings)
		if (keeps_alert(filter, chosen, firing, false))
			*vec_push(&tick->fired.firings) = *firing;
	vec_each(profile, &whole->fired.profiles)
		if (keeps_alert(filter, chosen, &profile->firing, true))
			*vec_push(&tick->fired.profiles) = *profile;
}

void filtered_tick_done(struct filtered_tick *filtered)
{
	struct tick *tick = &filtered->tick;

	vec_each(note, &tick->quotas)
		vec_free(&note->pids);
	vec_free(&tick->quotas);
	vec_free(&tick->tasks);
	vec_free(&tick->samples);
	vec_free(&tick->readings);
	vec_free(&tick->fired.firings);
	vec_free(&tick->fired.profiles);
}

const struct tick *tick_filter_apply(const struct tick_filter *filter, const struct tick *whole,
				     struct filtered_tick *filtered)
{
	struct tick *tick = &filtered->tick;

	if (!tick_filter_chooses(filter) && !(filter && filter->no_cmdlines))
		return whole;
	struct chosen chosen = choose(filter, whole);

	filtered_tick_done(filtered);
	*tick = (struct tick){ .number = whole->number,
			       .summary = whole->summary,
			       .measures = whole->measures };
	memcpy(tick->counters, whole->counters, sizeof(tick->counters));
	if (!filter->no_traces)
		tick->cgroups = whole->cgroups;
	copy_tasks(tick, whole, filter, &chosen);
	copy_samples(tick, whole, filter, &chosen);
	copy_quotas(tick, whole, filter, &chosen);
	copy_alerts(tick, whole, filter, &chosen);
	filtered->matched |= chosen.ids.len > 0;
	vec_free(&chosen.ids);
	vec_free(&chosen.pids);
	return tick;
}
