#include "model/model.h"

#include "model/on_cpu.h"
#include "model/sockets.h"
#include "model/totals.h"
#include "util/hash.h"
#include "util/prefetch.h"

#define TASKS_AHEAD 12

/* Figures that are not one sample's. */
enum {
	IDLE_TASK,
	IDLE_DENIED_TASK,
	ALL_TASKS,
	ALL_CPUS,
	SHARED_FIGURES
};

/* Tasks with no sample share their figures if their threads rest alike. */
struct resting_figures {
	struct resting_key {
		struct resting resting;
		uint32_t denied;
	} key;
	struct figures figures;
	UT_hash_handle hh;
};

struct model {
	const struct model_options *options;
	struct frame frame;
	struct rollup cgroups, exited, on_cpu;
	struct totals totals;
	socket_sums sockets;
	struct task *tasks;
	VEC(struct task *) in_order; /* the same tasks; unlike a list, this can be read ahead */
	VEC(struct task *) sampled;  /* those that have figures */
	bool any_gone;
	struct resting_figures *resting, *latest_resting;
	struct resting all_resting; /* the threads of the processes that have no sample */
	size_t taskless_rows;       /* these lead the frame's rows */
	VEC(struct figures) figures;
	VEC(struct measure) measures;
	VEC(struct metric_result) metrics;
};

struct model *model_new(const struct model_options *options)
{
	struct model *model = xcalloc(1, sizeof(*model));

	model->options = options;
	model->frame.run_totals = &model->totals;
	return model;
}

const struct task *model_tasks(const struct model *model)
{
	return model->tasks;
}

struct fired *model_fired(struct model *model)
{
	return &model->frame.fired;
}

void model_forget_totals(struct model *model)
{
	totals_clear(&model->totals, model->tasks);
}

static void remove_tasks(struct model *model, bool all)
{
	size_t kept = 0;

	vec_each(sampled, &model->sampled)
		(*sampled)->figures = NULL;
	vec_reuse(&model->sampled);
	if (!all && !model->any_gone)
		return;
	model->any_gone = false;
	vec_each(item, &model->in_order) {
		struct task *task = *item;

		if (!all && !task->info.gone) {
			model->in_order.items[kept++] = task;
			continue;
		}
		/* NOLINTNEXTLINE(clang-analyzer-*): the hash holds every task of the array */
		HASH_DEL(model->tasks, task);
		free(task->info.cmdline);
		free(task->info.cgroup);
		free(task);
	}
	model->in_order.len = kept;
}

static void free_pools(struct model *model)
{
	vec_each(figures, &model->figures)
		vec_free(&figures->pools);
}

static void forget_resting(struct model *model)
{
	struct resting_figures *shared = model->resting;

	HASH_CLEAR(hh, model->resting);
	model->latest_resting = NULL;
	for (struct resting_figures *next; shared; shared = next) {
		next = shared->hh.next;
		figures_done(&shared->figures);
		free(shared);
	}
}

void model_free(struct model *model)
{
	if (!model)
		return;
	model_forget_totals(model);
	rollup_clear(&model->cgroups);
	rollup_clear(&model->exited);
	rollup_clear(&model->on_cpu);
	vec_free(&model->frame.on_cpu.rows);
	remove_tasks(model, true);
	vec_free(&model->in_order);
	vec_free(&model->sampled);
	forget_resting(model);
	for (int scope = 0; scope < SCOPE_COUNT; scope++)
		vec_free(&model->frame.counters[scope]);
	vec_free(&model->frame.cpu_counts);
	vec_free(&model->frame.rows);
	vec_free(&model->frame.sockets);
	socket_sums_done(&model->sockets);
	quota_notes_clear(&model->frame.quotas);
	fired_clear(&model->frame.fired);
	free_pools(model);
	vec_free(&model->figures);
	vec_free(&model->measures);
	vec_free(&model->metrics);
	free(model);
}

static struct task *find_task(const struct model *model, uint64_t id)
{
	struct task *task;

	HASH_FIND(hh, model->tasks, &id, sizeof(id), task);
	return task;
}

const struct task *model_task(const struct model *model, uint64_t id)
{
	return find_task(model, id);
}

static void update_text(char **slot, const char *text)
{
	if (text && (!*slot || strcmp(*slot, text) != 0))
		replace_string(slot, text);
}

/* NULL for a thread whose process is unknown. */
static struct task *update_task(struct model *model, const struct task_info *info,
				uint64_t frame_number)
{
	struct task *task = find_task(model, info->id);

	if (!task) {
		struct task *process = find_task(model, info->process_id);

		if (info->process_id && (!process || process->process != process))
			return NULL;
		task = xcalloc(1, sizeof(*task));
		task->info.id = info->id;
		task->process = process ? process : task;
		HASH_ADD(hh, model->tasks, info.id, sizeof(info->id), task);
		*vec_push(&model->in_order) = task;
	}
	char *cmdline = task->info.cmdline;
	char *cgroup = task->info.cgroup;

	/* An ended process has no command line left to read; keep the one that it had. */
	if (info->cmdline && (*info->cmdline || !cmdline))
		update_text(&cmdline, info->cmdline);
	update_text(&cgroup, info->cgroup);
	model->any_gone |= info->gone;
	if (task->process == task)
		totals_put_aside(&model->totals, task);
	task->info = *info;
	task->info.changed_in = frame_number;
	task->info.cmdline = cmdline;
	task->info.cgroup = cgroup;
	return task;
}

/* A whole tick lists every task, so any other has gone. Threads go with their process. */
static void mark_unlisted_as_gone(struct model *model, const struct tick *tick)
{
	for (struct task *task = model->tasks; task; task = task->hh.next)
		task->listed = false;
	vec_each(info, &tick->tasks) {
		struct task *task = find_task(model, info->id);

		if (task)
			task->listed =
				!task->info.gone && task->info.process_id == info->process_id;
	}
	for (struct task *task = model->tasks; task; task = task->hh.next)
		task->info.gone = !task->listed || !task->process->listed;
	model->any_gone = true;
}

static void mark_dropped_as_gone(struct model *model, const struct tick *tick)
{
	for (struct task *task = model->tasks; tick->last_dropped_id && task; task = task->hh.next)
		task->info.gone |= task->info.id <= tick->last_dropped_id;
	model->any_gone |= tick->last_dropped_id > 0;
}

static void take_tasks(struct model *model, const struct tick *tick)
{
	if (tick->number)
		mark_unlisted_as_gone(model, tick);
	mark_dropped_as_gone(model, tick);
	remove_tasks(model, false);
	vec_each(info, &tick->tasks) {
		struct task *task = update_task(model, info, model->frame.number);

		if (task && tick->number)
			task->last_ran = info->last_ran;
	}
}

static void allocate_figures(struct model *model, const struct plan *plan, size_t count)
{
	size_t measures = plan_measures(plan);
	size_t metrics = plan->metrics.len;

	free_pools(model);
	vec_reuse(&model->figures);
	vec_reuse(&model->measures);
	vec_reuse(&model->metrics);
	struct figures *figures = vec_extend(&model->figures, count);

	vec_extend(&model->measures, count * measures);
	vec_extend(&model->metrics, count * metrics);
	for (size_t i = 0; i < count; i++) {
		figures[i].measures = &model->measures.items[i * measures];
		figures[i].metrics = &model->metrics.items[i * metrics];
	}
	figures[ALL_CPUS].scope = SCOPE_CPU;
}

static void take_cgroup_sample(struct model *model, const struct tick *tick, uint64_t id,
			       struct figures *figures)
{
	struct rollup_node *node = rollup_find(&model->cgroups, id);
	const struct measure *measures = figures->measures;

	figures->ran = measures[INPUT_CPU_TIME].count.status != PTOP_IDLE ||
		       measures[INPUT_RUN_DELAY].count.value ||
		       measures[INPUT_IO_TIME].count.value ||
		       measures[INPUT_CONTENDED_TIME].count.value;
	if (node && tick->summary.cgroups_hold_descendants)
		figures_add(&node->figures, figures, model->frame.plan, 0);
	else
		rollup_add(node, figures, model->frame.plan);
}

/* This replaces whatever the sums have made of them. */
static void take_cgroup_inputs(struct model *model, const struct tick *tick)
{
	for (size_t i = 0; tick->cgroups.len && i < tick->samples.len; i++) {
		const struct sample *sample = &tick->samples.items[i];
		struct rollup_node *node = sample->kind == ROW_CGROUP
						   ? rollup_find(&model->cgroups, sample->id)
						   : NULL;

		if (!node || tick_readings(tick, i)[INPUT_QUOTA_TIME].status == PTOP_IDLE)
			continue;
		for (int input = 0; input < INPUT_COUNT; input++)
			if (CGROUP_INPUTS & INPUT_BIT(input))
				node->figures.measures[input].count =
					count_from_reading(&tick_readings(tick, i)[input]);
		node->figures.of_cgroup = true;
	}
}

/* Adds up the samples of the target at `index`, and gives the index of the next target's. */
static size_t add_up_samples(struct model *model, const struct tick *tick, size_t index)
{
	const struct sample *first = &tick->samples.items[index];
	struct figures *figures = &model->figures.items[SHARED_FIGURES + index];

	figures->scope = first->kind == ROW_CPU ? SCOPE_CPU : SCOPE_TASK;
	figures->never_judged = first->kind == ROW_IDLE;
	for (const struct sample *sample = first;
	     index < tick->samples.len && sample->kind == first->kind && sample->id == first->id;
	     sample++, index++)
		figures_add_readings(figures, model->frame.plan, tick_readings(tick, index),
				     sample->kind == ROW_CPU && !sample->of_cgroup
					     ? NOT_POOLED
					     : sample->core_index);
	return index;
}

static void take_target(struct model *model, const struct tick *tick, size_t index)
{
	const struct plan *plan = model->frame.plan;
	const struct sample *sample = &tick->samples.items[index];
	struct figures *figures = &model->figures.items[SHARED_FIGURES + index];
	struct task *task = NULL;

	if (sample->kind == ROW_PROCESS || sample->kind == ROW_THREAD)
		task = find_task(model, sample->id);
	else if (sample->kind == ROW_CGROUP)
		take_cgroup_sample(model, tick, sample->id, figures);
	else
		*vec_push(&model->frame.rows) = (struct row){
			sample->kind,    NULL,
			(int)sample->id, sample->core_type,
			figures,         .socket = sample->has_socket ? sample->socket : NO_SOCKET
		};
	if (!task)
		return;
	*vec_push(&model->sampled) = task;
	task->figures = figures;
	task->last_ran = task->info.changed_in = model->frame.number;
	if (task->process != task && task->process->figures)
		figures_add(task->process->figures, figures, plan, FIRST_SUMMED_INPUT);
}

static void add_resting(const struct frame *frame, struct figures *figures,
			const struct resting *resting)
{
	struct waits waits = { .estimated = frame->summary.waits_sampled ? BLOCKED_INPUTS : 0 };

	waits_add_resting(&waits, resting, frame->summary.interval_ns);
	figures_add_waits(figures, &waits);
}

static const struct figures *figures_without_sample(struct model *model, const struct task *task)
{
	const struct frame *frame = &model->frame;
	struct resting_key key = { task->info.resting, task->process->info.denied };
	struct resting_figures *shared = model->latest_resting;

	if (!(frame->plan->inputs & BUDGET_INPUTS) || frame->summary.some_unseen ||
	    !memcmp(&key.resting, &(struct resting){ 0 }, sizeof(key.resting)))
		return &model->figures.items[key.denied ? IDLE_DENIED_TASK : IDLE_TASK];
	if (!shared || memcmp(&shared->key, &key, sizeof(key)) != 0)
		HASH_FIND(hh, model->resting, &key, sizeof(key), shared);
	if (!shared) {
		shared = xcalloc(1, sizeof(*shared));
		shared->key = key;
		HASH_ADD(hh, model->resting, key, sizeof(key), shared);
		figures_init(&shared->figures, frame->plan, SCOPE_TASK);
		add_resting(frame, &shared->figures, &key.resting);
		frame_finish_figures(frame, &shared->figures, key.denied,
				     frame->summary.interval_ns);
	}
	model->latest_resting = shared;
	return &shared->figures;
}

static void sum_totals(struct model *model, const struct tick *tick)
{
	struct frame *frame = &model->frame;
	struct figures *figures = model->figures.items;

	frame->cpus = 0;
	vec_each(row, &frame->rows)
		frame->cpus += row->kind == ROW_CPU;
	for (size_t i = 0; i < tick->samples.len; i++) {
		enum row_kind kind = tick->samples.items[i].kind;
		const struct task *task =
			kind == ROW_PROCESS ? find_task(model, tick->samples.items[i].id) : NULL;

		if (kind == ROW_CPU || (task && !task->info.denied))
			figures_add(&figures[task ? ALL_TASKS : ALL_CPUS],
				    &figures[SHARED_FIGURES + i], frame->plan, 0);
	}
	frame->cpu_counts.len = 0;
	for (size_t i = 0; i < frame->plan->counters.len; i++)
		*vec_push(&frame->cpu_counts) = figures_counter(&figures[ALL_CPUS], i)->count;
	frame->totals[SCOPE_TASK] = &figures[ALL_TASKS];
	frame->totals[SCOPE_CPU] = &figures[ALL_CPUS];
	double capacity = (double)frame->cpus * (double)frame->summary.interval_ns;

	frame->load = capacity > 0
			      ? value_of_count(&figures[ALL_CPUS].measures[INPUT_CPU_TIME].count,
					       100 / capacity)
			      : value_unknown(PTOP_NOT_SUPPORTED);
}

static void list_task_rows(struct model *model)
{
	struct frame *frame = &model->frame;

	frame->tasks = model->tasks;
	frame->rows.len = model->taskless_rows;
	frame->processes = frame->threads = 0;
	model->all_resting = (struct resting){ 0 };
	for (size_t i = 0; i < model->in_order.len; i++) {
		const struct task *task = model->in_order.items[i];
		bool is_process = task->process == task;

		if (i + TASKS_AHEAD < model->in_order.len)
			prefetch(model->in_order.items[i + TASKS_AHEAD],
				 offsetof(struct task, info.uid));
		if (task->info.gone && !task->figures && !task->info.target)
			continue;
		*vec_push(&frame->rows) = (struct row){
			.kind = is_process ? ROW_PROCESS : ROW_THREAD,
			.task = task,
			.figures =
				task->figures ? task->figures : figures_without_sample(model, task),
		};
		if (!is_process || task->info.gone)
			continue;
		frame->processes++;
		frame->threads += task->info.threads;
		for (int kind = 0; !task->figures && kind < RESTING_KINDS; kind++)
			model->all_resting.threads[kind] += task->info.resting.threads[kind];
	}
}

static void fold_exited(struct model *model)
{
	const struct plan *plan = model->frame.plan;

	/* The second pass knows which names have more than one. */
	for (int pass = 0; pass < 2; pass++) {
		for (struct task *task = model->tasks; task; task = task->hh.next) {
			const struct task_info *info = &task->info;

			if (!info->gone || !task->figures || task->process != task || info->target)
				continue;
			struct rollup_node *node =
				rollup_node(&model->exited, plan, rollup_id(info->uid, info->name),
					    NULL, info->name);

			task->folded = node->members > 1;
			if (pass)
				continue;
			node->members++;
			node->uid = info->uid;
			node->user = info->user;
			rollup_add(node, task->figures, plan);
		}
	}
}

static void list_sum_rows(struct model *model)
{
	struct frame *frame = &model->frame;
	enum totals_kind totals = model->options->totals;

	rollup_list(&model->cgroups, frame, ROW_CGROUP, 0, frame->summary.interval_ns);
	rollup_list(&model->exited, frame, ROW_EXITED, 2, frame->summary.interval_ns);
	frame->totals_ns = model->totals.elapsed_ns;
	if (totals != TOTALS_NONE)
		rollup_list(totals == TOTALS_BY_NAME ? &model->totals.by_name.rollup
						     : &model->totals.by_lineage.rollup,
			    frame, ROW_TOTAL, 0, frame->totals_ns);
}

void model_describe(struct model *model, const struct tick *tick)
{
	mark_dropped_as_gone(model, tick);
	vec_each(info, &tick->tasks)
		update_task(model, info, model->frame.number + 1);
	if (!model->frame.number)
		return;
	list_task_rows(model);
	list_sum_rows(model);
}

static void copy_quota_notes(struct frame *frame, const struct tick *tick)
{
	quota_notes_clear(&frame->quotas);
	vec_each(note, &tick->quotas) {
		struct quota_note *copy = vec_push(&frame->quotas);

		*copy = (struct quota_note){ xstrdup(note->path), note->cpus, note->held_ns };
		vec_each(pid, &note->pids)
			*vec_push(&copy->pids) = *pid;
	}
}

static void start_frame(struct model *model, const struct plan *plan, const struct tick *tick)
{
	struct frame *frame = &model->frame;

	frame->plan = plan;
	frame->number = tick->number ? tick->number : frame->number + 1;
	frame->cgroups = tick->cgroups.len;
	frame->summary = tick->summary;
	vec_reuse(&frame->rows);
	for (int scope = 0; scope < SCOPE_COUNT; scope++) {
		frame->counters[scope].len = 0;
		vec_each(state, &tick->counters[scope])
			*vec_push(&frame->counters[scope]) = *state;
	}
	copy_quota_notes(frame, tick);
	fired_clear(&frame->fired);
	fired_add(&frame->fired, &tick->fired);
	take_tasks(model, tick);
	forget_resting(model);
	rollup_clear(&model->exited);
	rollup_clear(&model->cgroups);
	vec_each(note, &tick->cgroups)
		rollup_node(&model->cgroups, plan, note->id,
			    rollup_find(&model->cgroups, note->parent_id), note->path);
	allocate_figures(model, plan, SHARED_FIGURES + tick->samples.len);
	for (size_t i = 0; tick->summary.some_unseen && i < plan_measures(plan); i++)
		model->figures.items[IDLE_TASK].measures[i].count.status = PTOP_UNMONITORED;
	/* These two are for tasks of whose waits nothing is known. */
	for (int input = 0; input < INPUT_COUNT; input++)
		for (int i = IDLE_TASK; BLOCKED_INPUTS & INPUT_BIT(input) && i <= IDLE_DENIED_TASK;
		     i++)
			model->figures.items[i].measures[input].count.status = PTOP_UNMONITORED;
}

const struct frame *model_apply(struct model *model, const struct plan *plan,
				const struct tick *tick)
{
	struct frame *frame = &model->frame;

	start_frame(model, plan, tick);
	for (size_t i = 0, next; i < tick->samples.len; i = next) {
		next = add_up_samples(model, tick, i);
		take_target(model, tick, i);
	}
	take_cgroup_inputs(model, tick);
	model->taskless_rows = frame->rows.len;
	sum_totals(model, tick);
	sockets_sum(&model->sockets, frame);
	list_task_rows(model);
	if (plan->inputs & BUDGET_INPUTS)
		add_resting(frame, &model->figures.items[ALL_TASKS], &model->all_resting);
	vec_each(figures, &model->figures)
		frame_finish_figures(frame, figures,
				     figures == &model->figures.items[IDLE_DENIED_TASK],
				     tick->summary.interval_ns);
	on_cpu_sum(&model->on_cpu, frame, tick);
	if (model->options->fold_exited && model->any_gone)
		fold_exited(model);
	model->totals.listed = model->options->totals != TOTALS_NONE;
	if (model->options->keep_totals)
		totals_add(&model->totals, frame, model->tasks);
	list_sum_rows(model);
	return frame;
}
