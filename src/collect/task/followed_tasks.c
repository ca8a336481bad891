#include "collect/task/followed_tasks.h"

#include <sys/param.h>
#include <unistd.h>

#include "collect/task/discovery.h"
#include "util/clock.h"

#define QUICK_LOOK (5 * NS_PER_MS)
#define SLOW_LOOK (100 * NS_PER_MS)

/* A sleeper's memory and cgroup can change; those on show are read again at every Nth tick. */
#define SLEEPER_REFRESH_TICKS 8

static void attach_at_once(struct followed_tasks *tasks, struct process *process, bool at_exec)
{
	process_list_threads(process, &tasks->tracking);
	vec_each(thread, &process->threads) {
		thread_take_baseline(*thread, &tasks->tracking);
		(*thread)->wants_groups = true;
		(*thread)->recent_cpu_ns = MIN((*thread)->cpu_ns / 1000, NS_PER_MS);
		if (at_exec)
			budget_attach(&tasks->budget, process, *thread, &tasks->tracking, true);
	}
}

static void add_target(struct followed_tasks *tasks, pid_t pid, bool at_exec)
{
	struct process *process =
		discovery_find(tasks, pid) ? NULL : discovery_add(tasks, pid, false);

	if (!process)
		return;
	process->target = true;
	attach_at_once(tasks, process, at_exec);
	/* The command may end before its line can be read. */
	for (char **word = tasks->targets->command_line; at_exec && *word; word++) {
		char *line = process->early_cmdline;

		process->early_cmdline = line ? xasprintf("%s %s", line, *word) : xstrdup(*word);
		free(line);
	}
}

void followed_tasks_init(struct followed_tasks *tasks, const struct targets *targets,
			 const struct collector_wants *wants, const struct counter_set *set,
			 size_t descriptors, uint64_t forks, uint64_t *last_id)
{
	*tasks = (struct followed_tasks){
		.tracking = { .set = set,
			      .wants = wants,
			      .last_id = last_id,
			      .interval_start_ns = clock_ns(CLOCK_BOOTTIME),
			      .has_schedstat = proc_has_schedstat() },
		.budget.limit = descriptors,
		.targets = targets,
		.forks = forks,
		.look_pause = QUICK_LOOK,
	};
	if (targets_are_all(targets)) {
		discovery_scan(tasks, false);
		return;
	}
	discovery_look(tasks);
	if (targets->command)
		add_target(tasks, targets->command, true);
	vec_each(pid, &targets->pids)
		add_target(tasks, *pid, false);
	budget_distribute(&tasks->budget, tasks->processes, &tasks->tracking);
}

static void remove_process(struct followed_tasks *tasks, struct process *process)
{
	HASH_DEL(tasks->processes, process);
	process_free(process, &tasks->tracking);
}

void followed_tasks_done(struct followed_tasks *tasks)
{
	struct process *process, *next;

	HASH_ITER(hh, tasks->processes, process, next)
		remove_process(tasks, process);
	discovery_done(tasks);
}

void followed_tasks_detach(struct followed_tasks *tasks)
{
	for (struct process *process = tasks->processes; process; process = process->hh.next) {
		vec_each(thread, &process->threads) {
			(*thread)->wants_groups |= (*thread)->groups || process->target;
			thread_detach(*thread, &tasks->tracking);
		}
	}
}

void followed_tasks_reattach(struct followed_tasks *tasks, size_t descriptors)
{
	tasks->budget.limit = descriptors;
	for (struct process *process = tasks->processes; process; process = process->hh.next)
		vec_each(thread, &process->threads)
			if ((*thread)->wants_groups && (*thread)->known)
				thread_take_baseline(*thread, &tasks->tracking);
	budget_distribute(&tasks->budget, tasks->processes, &tasks->tracking);
}

void followed_tasks_pause_own(struct followed_tasks *tasks, bool paused)
{
	const struct process *own = discovery_find(tasks, getpid());
	struct thread *thread = own && own->threads.len ? own->threads.items[0] : NULL;
	uint64_t now = clock_ns(CLOCK_THREAD_CPUTIME_ID);

	if (thread && thread->groups && tasks->tracking.set->uses_core) {
		target_groups_pause_core(thread->groups, paused);
		thread->unwatched_ns += paused ? 0 : now - tasks->paused_since;
	}
	tasks->paused_since = now;
}

static void describe_process(struct followed_tasks *tasks, struct process *process, bool shown,
			     struct tick *tick)
{
	const struct collector_wants *wants = tasks->tracking.wants;
	bool inspected = process->id == wants->inspected;
	bool needs_cmdline = wants->all_cmdlines || inspected || process->target;
	bool needs_cgroup = wants->all_cgroups;
	bool changed = !process->announced || (needs_cmdline && !process->has_cmdline) ||
		       (needs_cgroup && !process->has_cgroup) ||
		       (shown && process_refresh(process));

	if (process_read_memory(process, wants) || changed)
		process_announce(process, needs_cmdline, needs_cgroup, tick);
	bool shows_threads = process_shows_threads(process, &tasks->tracking);

	if (shows_threads)
		process_list_threads(process, &tasks->tracking);
	vec_each(item, &process->threads) {
		struct thread *thread = *item;
		bool refreshed = shows_threads && thread->stat_is_old && thread_refresh(thread);

		if ((refreshed || !thread->announced) && !thread->is_new)
			thread_announce(thread, process->id, tick);
	}
}

void followed_tasks_describe(struct followed_tasks *tasks, struct tick *tick)
{
	for (struct process *process = tasks->processes; process; process = process->hh.next)
		if (!process->is_new)
			describe_process(tasks, process, false, tick);
}

static bool is_due(const struct followed_tasks *tasks, const struct process *process)
{
	return (tasks->ticks + process->id) % SLEEPER_REFRESH_TICKS == 0;
}

static void refresh_sleepers(struct followed_tasks *tasks, bool any_ended, struct tick *tick)
{
	for (struct process *process = tasks->processes; process; process = process->hh.next) {
		const struct process *parent =
			any_ended ? discovery_find(tasks, process->stat.ppid) : NULL;
		bool orphaned = any_ended && process->stat.ppid && !tasks->targets->pids.len &&
				(!parent || process_has_exited(parent));

		describe_process(tasks, process,
				 orphaned ||
					 (!process->ran_last_time && is_due(tasks, process) &&
					  (tasks->tracking.wants->all_shown || process->target)),
				 tick);
	}
	vec_each(pid, &tasks->tracking.wants->shown) {
		struct process *process = discovery_find(tasks, *pid);

		if (process && !process->ran_last_time && is_due(tasks, process))
			describe_process(tasks, process, true, tick);
	}
}

/* Gives whether the process is still there. */
static bool advance(struct followed_tasks *tasks, struct process *process, struct tick *tick)
{
	bool ran = process->next_clock_ns != process->clock_ns || process->is_new ||
		   (process_has_exited(process) && !process->end_sampled);

	if (process->gone || (ran && !process_sample(process, &tasks->tracking,
						     tasks->tracking.wants->all_cgroups, tick))) {
		process_sample_last(process, &tasks->tracking, tick);
		remove_process(tasks, process);
		return false;
	}
	process->ran_last_time = ran;
	vec_each(thread, &process->threads) {
		(*thread)->recent_cpu_ns /= 2;
		(*thread)->counted_last_time &= ran;
	}
	return true;
}

/* Gives whether any process has ended. */
static bool advance_all(struct followed_tasks *tasks, struct tick *tick)
{
	struct process *process, *next;
	bool any_ended = false;

	/* All clocks first, so that every process has the same interval. */
	for (process = tasks->processes; process; process = process->hh.next)
		process->gone = !proc_cpu_clock(process->pid, &process->next_clock_ns);
	HASH_ITER(hh, tasks->processes, process, next)
		any_ended |= !advance(tasks, process, tick) ||
			     (process->ran_last_time && process_has_exited(process));
	return any_ended;
}

static void add_new_processes(struct followed_tasks *tasks, struct tick *tick)
{
	uint64_t last_old_id = *tasks->tracking.last_id;
	struct process *process, *next;

	discovery_scan(tasks, true);
	HASH_ITER(hh, tasks->processes, process, next)
		if (process->id > last_old_id)
			advance(tasks, process, tick);
}

/* Attaching finds out who is denied, which the samples before it could not know. */
static void mark_denied(struct followed_tasks *tasks, struct tick *tick)
{
	const struct process *process = NULL;
	size_t sample = 0;

	vec_each(info, &tick->tasks) {
		if (!info->process_id) {
			process = discovery_find(tasks, info->pid);
			info->denied |= process && process->id == info->id && process->denied;
		}
		while (sample < tick->samples.len && tick->samples.items[sample].kind == ROW_CPU)
			sample++;
		if (sample == tick->samples.len || tick->samples.items[sample].id != info->id)
			continue;
		struct reading *readings = tick_readings(tick, sample);

		while (sample < tick->samples.len && tick->samples.items[sample].id == info->id)
			sample++;
		for (size_t i = INPUT_COUNT; process && process->denied && i < tick->measures; i++)
			if (readings[i].status == PTOP_UNMONITORED)
				readings[i].status = PTOP_DENIED;
	}
}

void followed_tasks_tick(struct followed_tasks *tasks, uint64_t forks, struct tick *tick)
{
	uint64_t started_ns = clock_ns(CLOCK_BOOTTIME);

	/* A task is counted among the forks before it appears in /proc: look once more. */
	tasks->tracking.tasks_were_born = !forks || forks != tasks->earlier_forks;
	tasks->earlier_forks = tasks->forks;
	tasks->forks = forks;
	tasks->ticks++;
	bool any_ended = advance_all(tasks, tick);

	if (tasks->tracking.tasks_were_born)
		add_new_processes(tasks, tick);
	tasks->tracking.interval_start_ns = started_ns;
	budget_distribute(&tasks->budget, tasks->processes, &tasks->tracking);
	mark_denied(tasks, tick);
	refresh_sleepers(tasks, any_ended, tick);
	tick->summary.threads_watched = tasks->budget.watched;
	tick->summary.threads_waiting = tasks->budget.waiting;
	if (!tasks->tracking.has_schedstat)
		tick->summary.missing_inputs |= INPUT_BIT(INPUT_RUN_DELAY);
}

uint64_t followed_tasks_service(struct followed_tasks *tasks)
{
	if (targets_are_all(tasks->targets))
		return NEVER;
	uint64_t now = now_ns();

	if (now >= tasks->look_due) {
		tasks->look_pause = discovery_look(tasks) ? QUICK_LOOK : tasks->look_pause * 3 / 2;
		tasks->look_pause = MIN(tasks->look_pause, SLOW_LOOK);
		tasks->look_due = now + tasks->look_pause;
	}
	return tasks->look_due;
}

bool followed_tasks_finished(const struct followed_tasks *tasks)
{
	for (const struct process *process = tasks->processes; process; process = process->hh.next)
		if (!process->end_sampled)
			return false;
	return tasks->targets->pids.len;
}
