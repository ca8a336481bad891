#include "collect/task/followed_tasks.h"

#include <sys/param.h>
#include <unistd.h>

#include "collect/task/discovery.h"
#include "util/clock.h"

#define QUICK_LOOK (5 * NS_PER_MS)
#define SLOW_LOOK (100 * NS_PER_MS)

/* A sleeper's memory and cgroup can change; those on show are read again at every Nth tick. */
#define SLEEPER_REFRESH_TICKS 8

static void attach_at_once(struct followed_tasks *engine, struct process *process, bool at_exec)
{
	process_list_threads(process, &engine->tracking);
	vec_each(thread, &process->threads) {
		thread_take_baseline(*thread, &engine->tracking);
		(*thread)->wants_groups = true;
		(*thread)->heat = MIN((*thread)->cpu_ns / 1000, NS_PER_MS);
		if (at_exec)
			budget_attach(&engine->budget, process, *thread, &engine->tracking, true);
	}
}

static void add_target(struct followed_tasks *engine, pid_t pid, bool at_exec)
{
	struct process *process =
		discovery_find(engine, pid) ? NULL : discovery_add(engine, pid, false);

	if (!process)
		return;
	process->target = true;
	attach_at_once(engine, process, at_exec);
	/* The command may end before its line can be read. */
	for (char **word = engine->targets->command_line; at_exec && *word; word++) {
		char *line = process->early_cmdline;

		process->early_cmdline = line ? xasprintf("%s %s", line, *word) : xstrdup(*word);
		free(line);
	}
}

void followed_tasks_init(struct followed_tasks *engine, const struct targets *targets,
			 const struct collector_wants *wants, const struct counter_set *set,
			 size_t descriptors, uint64_t forks, uint64_t last_id)
{
	*engine = (struct followed_tasks){
		.tracking = { .set = set,
			      .wants = wants,
			      .next_id = last_id,
			      .interval_start_ns = clock_ns(CLOCK_BOOTTIME),
			      .has_schedstat = proc_has_schedstat() },
		.budget.limit = descriptors,
		.targets = targets,
		.forks = forks,
		.look_pause = QUICK_LOOK,
	};
	if (targets_are_all(targets)) {
		discovery_scan(engine, false);
		return;
	}
	discovery_look(engine);
	if (targets->command)
		add_target(engine, targets->command, true);
	vec_each(pid, &targets->pids)
		add_target(engine, *pid, false);
	budget_share_out(&engine->budget, engine->processes, &engine->tracking);
}

static void remove_process(struct followed_tasks *engine, struct process *process)
{
	HASH_DEL(engine->processes, process);
	process_free(process, &engine->tracking);
}

void followed_tasks_done(struct followed_tasks *engine)
{
	struct process *process, *next;

	HASH_ITER(hh, engine->processes, process, next)
		remove_process(engine, process);
	discovery_done(engine);
}

void followed_tasks_detach(struct followed_tasks *engine)
{
	for (struct process *process = engine->processes; process; process = process->hh.next) {
		vec_each(thread, &process->threads) {
			(*thread)->wants_groups |= (*thread)->groups || process->target;
			thread_detach(*thread, &engine->tracking);
		}
	}
}

void followed_tasks_reattach(struct followed_tasks *engine, size_t descriptors)
{
	engine->budget.limit = descriptors;
	for (struct process *process = engine->processes; process; process = process->hh.next)
		vec_each(thread, &process->threads)
			if ((*thread)->wants_groups && (*thread)->known)
				thread_take_baseline(*thread, &engine->tracking);
	budget_share_out(&engine->budget, engine->processes, &engine->tracking);
}

void followed_tasks_rest_own(struct followed_tasks *engine, bool resting)
{
	const struct process *own = discovery_find(engine, getpid());
	struct thread *thread = own && own->threads.len ? own->threads.items[0] : NULL;
	uint64_t now = clock_ns(CLOCK_THREAD_CPUTIME_ID);

	if (thread && thread->groups && engine->tracking.set->uses_core) {
		target_groups_enable_core(thread->groups, engine->tracking.set, !resting);
		thread->unwatched_ns += resting ? 0 : now - engine->resting_since;
	}
	engine->resting_since = now;
}

static void describe_process(struct followed_tasks *engine, struct process *process, bool shown,
			     struct tick *tick)
{
	const struct collector_wants *wants = engine->tracking.wants;
	bool inspected = process->id == wants->inspected;
	bool needs_cmdline = wants->all_cmdlines || inspected || process->target;
	bool needs_cgroup = wants->all_cgroups;
	bool is_news = !process->announced || (needs_cmdline && !process->has_cmdline) ||
		       (needs_cgroup && !process->has_cgroup) ||
		       (shown && process_refresh(process));

	if (process_read_memory(process, wants) || is_news)
		process_announce(process, needs_cmdline, needs_cgroup, tick);
	bool shows_threads = process_shows_threads(process, &engine->tracking);

	if (shows_threads)
		process_list_threads(process, &engine->tracking);
	vec_each(item, &process->threads) {
		struct thread *thread = *item;
		bool refreshed = shows_threads && thread->stat_is_old && thread_refresh(thread);

		if ((refreshed || !thread->announced) && !thread->newborn)
			thread_announce(thread, process->id, tick);
	}
}

void followed_tasks_describe(struct followed_tasks *engine, struct tick *tick)
{
	for (struct process *process = engine->processes; process; process = process->hh.next)
		if (!process->newborn)
			describe_process(engine, process, false, tick);
}

static bool is_due(const struct followed_tasks *engine, const struct process *process)
{
	return (engine->ticks + process->id) % SLEEPER_REFRESH_TICKS == 0;
}

static void refresh_sleepers(struct followed_tasks *engine, bool any_ended, struct tick *tick)
{
	for (struct process *process = engine->processes; process; process = process->hh.next) {
		const struct process *parent =
			any_ended ? discovery_find(engine, process->stat.ppid) : NULL;
		bool orphaned = any_ended && process->stat.ppid && !engine->targets->pids.len &&
				(!parent || process_has_exited(parent));

		describe_process(engine, process,
				 orphaned ||
					 (!process->ran_last_time && is_due(engine, process) &&
					  (engine->tracking.wants->all_shown || process->target)),
				 tick);
	}
	vec_each(pid, &engine->tracking.wants->shown) {
		struct process *process = discovery_find(engine, *pid);

		if (process && !process->ran_last_time && is_due(engine, process))
			describe_process(engine, process, true, tick);
	}
}

/* Gives whether the process is still there. */
static bool advance(struct followed_tasks *engine, struct process *process, struct tick *tick)
{
	bool ran = process->next_clock_ns != process->clock_ns || process->newborn ||
		   (process_has_exited(process) && !process->end_sampled);

	if (process->gone || (ran && !process_sample(process, &engine->tracking,
						     engine->tracking.wants->all_cgroups, tick))) {
		process_sample_last(process, &engine->tracking, tick);
		remove_process(engine, process);
		return false;
	}
	process->ran_last_time = ran;
	vec_each(thread, &process->threads) {
		(*thread)->heat /= 2;
		(*thread)->counted_last_time &= ran;
	}
	return true;
}

/* Gives whether any process has ended. */
static bool advance_all(struct followed_tasks *engine, struct tick *tick)
{
	struct process *process, *next;
	bool any_ended = false;

	/* All clocks first, so that every process has the same interval. */
	for (process = engine->processes; process; process = process->hh.next)
		process->gone = !proc_cpu_clock(process->pid, &process->next_clock_ns);
	HASH_ITER(hh, engine->processes, process, next)
		any_ended |= !advance(engine, process, tick) ||
			     (process->ran_last_time && process_has_exited(process));
	return any_ended;
}

static void add_newcomers(struct followed_tasks *engine, struct tick *tick)
{
	uint64_t last_old_id = engine->tracking.next_id;
	struct process *process, *next;

	discovery_scan(engine, true);
	HASH_ITER(hh, engine->processes, process, next)
		if (process->id > last_old_id)
			advance(engine, process, tick);
}

/* Attaching finds out who is denied, which the samples before it could not know. */
static void mark_denied(struct followed_tasks *engine, struct tick *tick)
{
	const struct process *process = NULL;
	size_t sample = 0;

	vec_each(info, &tick->tasks) {
		if (!info->process_id) {
			process = discovery_find(engine, info->pid);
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

void followed_tasks_tick(struct followed_tasks *engine, uint64_t forks, struct tick *tick)
{
	uint64_t started_ns = clock_ns(CLOCK_BOOTTIME);

	/* A task is counted among the forks before it appears in /proc: look once more. */
	engine->tracking.tasks_were_born = !forks || forks != engine->earlier_forks;
	engine->earlier_forks = engine->forks;
	engine->forks = forks;
	engine->ticks++;
	bool any_ended = advance_all(engine, tick);

	if (engine->tracking.tasks_were_born)
		add_newcomers(engine, tick);
	engine->tracking.interval_start_ns = started_ns;
	budget_share_out(&engine->budget, engine->processes, &engine->tracking);
	mark_denied(engine, tick);
	refresh_sleepers(engine, any_ended, tick);
	tick->summary.threads_watched = engine->budget.watched;
	tick->summary.threads_waiting = engine->budget.waiting;
	if (!engine->tracking.has_schedstat)
		tick->summary.missing_inputs |= INPUT_BIT(INPUT_RUN_DELAY);
}

uint64_t followed_tasks_service(struct followed_tasks *engine)
{
	if (targets_are_all(engine->targets))
		return NEVER;
	uint64_t now = now_ns();

	if (now >= engine->look_due) {
		engine->look_pause =
			discovery_look(engine) ? QUICK_LOOK : engine->look_pause * 3 / 2;
		engine->look_pause = MIN(engine->look_pause, SLOW_LOOK);
		engine->look_due = now + engine->look_pause;
	}
	return engine->look_due;
}

bool followed_tasks_finished(const struct followed_tasks *engine)
{
	for (const struct process *process = engine->processes; process; process = process->hh.next)
		if (!process->end_sampled)
			return false;
	return engine->targets->pids.len;
}
