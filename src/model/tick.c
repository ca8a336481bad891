#include "model/tick.h"

#include "util/text.h"

void quota_notes_clear(quota_notes *notes)
{
	vec_each(note, notes) {
		free(note->path);
		vec_free(&note->pids);
	}
	vec_free(notes);
}

void cpu_detail_clear(struct cpu_detail *detail)
{
	detail->known = false;
	vec_free(&detail->samples);
	vec_free(&detail->readings);
}

static void forget_notes(struct tick *tick)
{
	cpu_detail_clear(&tick->on_cpu);
	quota_notes_clear(&tick->quotas);
	fired_clear(&tick->fired);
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
	tick->number = tick->last_dropped_id = 0;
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

struct task_info task_info_from(const struct proc_stat *stat)
{
	struct task_info info = {
		.ppid = stat->ppid,
		.cpu = stat->cpu,
		.threads = stat->threads,
		.rss_bytes = stat->rss_bytes,
		.start_ns = stat->start_ns,
		.state = stat->state,
		.kernel_thread = stat->kernel_thread,
	};

	text_copy(info.name, sizeof(info.name), stat->name);
	return info;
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

static bool is_empty(const struct reading *readings, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (readings[i].raw || readings[i].enabled || readings[i].status > PTOP_EXACT)
			return false;
	return true;
}

void tick_add_samples(struct tick *tick, struct sample sample, const struct reading *rows,
		      size_t core_types)
{
	for (; sample.core_index < core_types; sample.core_index++, rows += tick->measures)
		if (!sample.core_index || !is_empty(rows, tick->measures))
			memcpy(tick_add_sample(tick, sample), rows, tick->measures * sizeof(*rows));
}

void account_add(struct account **account, size_t core_type, const struct reading *readings,
		 size_t measures)
{
	size_t had = *account ? (*account)->core_types : 0;
	size_t row_size = measures * sizeof(*readings);

	if (core_type >= had) {
		*account =
			xreallocarray(*account, 1, sizeof(**account) + (core_type + 1) * row_size);
		memset(&(*account)->rows[had * measures], 0, (core_type + 1 - had) * row_size);
		(*account)->core_types = core_type + 1;
	}
	struct reading *row = &(*account)->rows[core_type * measures];

	for (size_t i = 0; readings && i < measures; i++) {
		if (reading_is_empty(&readings[i]))
			continue;
		enum ptop_status status = status_weakest(row[i].status, readings[i].status);

		reading_add(&row[i], &readings[i]);
		row[i].status = status;
	}
}
