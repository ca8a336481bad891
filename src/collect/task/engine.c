/*
 * The task engine: counter groups on each thread. Cgroups get groups of their own while they are
 * shown, and what short-lived tasks did is estimated as a remainder.
 *
 * It stays cheap by not touching what sleeps. A process's files and groups are read only when
 * its CPU clock has moved, or one of its threads is held up.
 */
#include <sys/param.h>
#include <unistd.h>

#include "collect/machine.h"
#include "collect/task/cgroup_events.h"
#include "collect/task/cgroup_waits.h"
#include "collect/task/discovery.h"
#include "collect/task/remainder.h"
#include "collect/task/wait_sampler.h"
#include "counter/probe_switch.h"
#include "util/clock.h"
#include "util/prefetch.h"

#define QUICK_LOOK (5 * NS_PER_MS)
#define SLOW_LOOK (100 * NS_PER_MS)

/* A thread's open files take kernel memory, and at most a quarter of the spare descriptors. */
#define MOST_THREADS_WITH_FILES 256
#define SPARE_DESCRIPTORS_FOR_A_THREAD 24
#define LEAST_SAMPLES_TO_KEEP_FILES 32

struct task_engine {
	struct engine engine;
	struct machine *machine;
	bool follows_tasks; /* false if only CPUs or cgroups are ever shown */
	struct followed_tasks tasks;
	struct remainder remainder;
	struct cgroup_events cgroup_events;
	struct wait_sampler sampler;
};

/* Opens the per-CPU groups, and gives the descriptors that are left for tasks. */
static size_t open_cpus(struct machine *machine)
{
	const struct counter_set *tasks = &machine->sets[SCOPE_TASK];

	cpus_open(&machine->cpus, &machine->sets[SCOPE_CPU], &machine->load,
		  tasks->descriptors ? machine->descriptors / 2 : machine->descriptors);
	turns_start(&machine->turns, &machine->cpus, tasks);
	return MIN(machine->descriptors - machine->cpus.descriptors, tasks->plan->max_descriptors);
}

static void tick_cgroups(struct task_engine *self, struct tick *tick)
{
	struct machine *machine = self->machine;
	const struct counter_set *set = &machine->sets[SCOPE_TASK];
	size_t spare = excess(machine->descriptors,
			      machine->cpus.descriptors + self->tasks.tracking.descriptors);

	cgroup_events_tick(&self->cgroup_events, &machine->cgroups, set, &machine->load,
			   MIN(self->follows_tasks ? spare / 2 : spare, set->plan->max_descriptors),
			   tick);
}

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
	process->target = process->is_fresh_target = true;
	attach_at_once(tasks, process, at_exec);
	/* The command may end before its line can be read. */
	for (char **word = tasks->targets->command_line; at_exec && *word; word++) {
		char *line = process->early_cmdline;

		process->early_cmdline = line ? xasprintf("%s %s", line, *word) : xstrdup(*word);
		free(line);
	}
}

static void find_first_tasks(struct task_engine *self, size_t descriptors)
{
	struct machine *machine = self->machine;
	const struct targets *targets = machine->targets;
	struct followed_tasks *tasks = &self->tasks;

	*tasks = (struct followed_tasks){
		.tracking = { .set = &machine->sets[SCOPE_TASK],
			      .wants = machine->wants,
			      .quotas = &machine->quotas,
			      .own_pid = getpid(),
			      .last_id = &self->engine.last_task_id,
			      .interval_start_ns = clock_ns(CLOCK_BOOTTIME),
			      .has_schedstat = proc_has_schedstat() },
		.budget.limit = descriptors,
		.targets = targets,
		.forks = machine->load.forks,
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

/* A process whose waits change has to be described again. */
static void find_all_waits(struct task_engine *self)
{
	struct followed_tasks *tasks = &self->tasks;

	for (struct process *process = tasks->processes; process; process = process->hh.next)
		if (process_find_waits(process, &tasks->tracking))
			process->announced = false;
	wait_sampler_choose(&self->sampler, tasks->processes, &tasks->tracking);
	tasks->wait_inputs = tasks->tracking.set->plan->inputs & WAIT_INPUTS;
}

static void start(struct engine *engine)
{
	struct task_engine *self = (struct task_engine *)engine;
	struct machine *machine = self->machine;
	const struct targets *targets = machine->targets;
	const struct counter_set *set = &machine->sets[SCOPE_TASK];
	size_t descriptors = open_cpus(machine);
	struct tick discarded = { 0 };

	self->follows_tasks =
		targets->pids.len ||
		(set->plan->scopes & SCOPE_BIT(SCOPE_TASK) &&
		 (!machine->wants->only_cgroups || set->plan->inputs & BUDGET_INPUTS));
	self->remainder.of_all_tasks = targets_are_all(targets);
	self->remainder.of_machine = targets_are_all(targets) && proc_in_initial_namespace();
	if (self->follows_tasks && targets->command && descriptors > 2 * set->descriptors) {
		remainder_open_command(&self->remainder, set, targets->command);
		descriptors -= self->remainder.tree_counters->descriptors + 1;
	}
	if (self->follows_tasks) {
		find_first_tasks(self, descriptors);
		find_all_waits(self);
	}
	/* A cgroup's groups are opened by the tick that finds it. */
	tick_reset(&discarded, set->plan);
	tick_cgroups(self, &discarded);
	tick_done(&discarded);
}

static void remove_process(struct followed_tasks *tasks, struct process *process)
{
	HASH_DEL(tasks->processes, process);
	process_free(process, &tasks->tracking);
}

static void describe_process(struct followed_tasks *tasks, struct process *process, bool shown,
			     struct tick *tick)
{
	const struct collector_wants *wants = tasks->tracking.wants;
	bool inspected = process->id == wants->inspected;
	bool needs_cmdline = wants->all_cmdlines || inspected || process->target;
	bool needs_cgroup = wants->all_cgroups;
	/* A line that was left unread while the process was busy is read once it sleeps. */
	bool catches_up = process->cmdline_is_old && process->stat.state != 'D' &&
			  (needs_cmdline || !process->ran_last_time);
	bool changed =
		!process->announced || catches_up || (needs_cmdline && !process->has_cmdline) ||
		(needs_cgroup && !process->has_cgroup) || (shown && process_refresh(process));
	bool shows_threads = process_shows_threads(process, &tasks->tracking);

	if (shown && process->stat.state == 'R' && !process->ran_last_time)
		process_find_woken(process, &tasks->tracking);
	if (shows_threads)
		process_list_threads(process, &tasks->tracking);
	changed |= process_find_waits(process, &tasks->tracking);
	if (process_read_memory(process, wants) || changed)
		process_announce(process, needs_cmdline || catches_up, needs_cgroup, tick);
	vec_each(item, &process->threads) {
		struct thread *thread = *item;
		bool refreshed = (shows_threads || wants->inspects_cpu) && thread->stat_is_old &&
				 thread_refresh(thread);

		if ((refreshed || !thread->announced) && !thread->is_new)
			thread_announce(thread, process->id, tick);
	}
}

static bool is_due(const struct followed_tasks *tasks, const struct process *process)
{
	return (tasks->ticks + process->id) % POLL_TICKS == 0;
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
	if (process->target && !process->gone)
		process_find_woken(process, &tasks->tracking);
	bool ran = process->next_clock_ns != process->clock_ns || process->is_new ||
		   process->held || (process_has_exited(process) && !process->end_sampled);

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
		thread_keep_files(*thread, &tasks->tracking, ran && (*thread)->ran_last_time);
	}
	return true;
}

/* Gives whether any process has ended. */
static bool advance_all(struct followed_tasks *tasks, struct tick *tick)
{
	struct process *process, *next;
	bool any_ended = false;

	/* All clocks first, so that every process has the same interval. */
	for (process = tasks->processes; process; process = process->hh.next) {
		/* The next one comes into the cache during the system call. */
		prefetch(process->hh.next, sizeof(*process));
		process->gone = !proc_cpu_clock(process->pid, &process->next_clock_ns);
	}
	HASH_ITER(hh, tasks->processes, process, next)
		any_ended |= !advance(tasks, process, tick) ||
			     (process->ran_last_time && process_has_exited(process));
	return any_ended;
}

static void add_new_processes(struct followed_tasks *tasks, uint64_t born, struct tick *tick)
{
	uint64_t last_old_id = *tasks->tracking.last_id;
	struct process *process, *next;

	discovery_find_new(tasks, born);
	HASH_ITER(hh, tasks->processes, process, next)
		if (process->id > last_old_id)
			advance(tasks, process, tick);
}

/* Only attaching shows that a process is denied, so this corrects its samples afterwards. */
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

/* `forks` is the machine's count of tasks made, or 0 if that is unknown. */
static void tick_tasks(struct followed_tasks *tasks, uint64_t forks, struct tick *tick)
{
	uint64_t started_ns = clock_ns(CLOCK_BOOTTIME);

	/* A task is counted among the forks before it appears in /proc: look once more. */
	uint64_t born = forks ? forks - tasks->earlier_forks : UINT64_MAX;

	tasks->tracking.tasks_were_born = born;
	tasks->earlier_forks = tasks->forks;
	tasks->forks = forks;
	tasks->ticks++;
	bool any_ended = advance_all(tasks, tick);

	if (tasks->tracking.tasks_were_born)
		add_new_processes(tasks, born, tick);
	tasks->tracking.interval_start_ns = started_ns;
	budget_distribute(&tasks->budget, tasks->processes, &tasks->tracking);
	mark_denied(tasks, tick);
	refresh_sleepers(tasks, any_ended, tick);
	tick->summary.threads_watched = tasks->budget.counted;
	tick->summary.threads_waiting = tasks->budget.waiting;
	tick->summary.waits_sampled = tracking_has_budget(&tasks->tracking);
	if (!tracking_has_waits(&tasks->tracking))
		tick->summary.missing_inputs |= WAIT_INPUTS;
}

/* Among few active threads, keeping their files open would save nothing worth a descriptor. */
static size_t most_with_files(const struct task_engine *self, const struct tick *tick)
{
	const struct machine *machine = self->machine;
	size_t spare =
		excess(machine->descriptors, machine->cpus.descriptors + self->tasks.budget.limit);

	if (excess(tick->samples.len, machine->load.cpus.len) < LEAST_SAMPLES_TO_KEEP_FILES)
		return 0;
	return MIN(spare / SPARE_DESCRIPTORS_FOR_A_THREAD, MOST_THREADS_WITH_FILES);
}

static void take_tick(struct engine *engine, struct tick *tick)
{
	struct task_engine *self = (struct task_engine *)engine;
	struct machine *machine = self->machine;
	const struct counter_set *set = &machine->sets[SCOPE_TASK];

	cpus_tick(&machine->cpus, &machine->load, tick);
	if (self->follows_tasks) {
		remainder_read_totals(&self->remainder, set, tick);
		tick_tasks(&self->tasks, machine->load.forks, tick);
		remainder_add_row(&self->remainder, set->plan, tick);
		self->tasks.tracking.most_with_files = most_with_files(self, tick);
		turns_review(&machine->turns, tick);
		wait_sampler_choose(&self->sampler, self->tasks.processes, &self->tasks.tracking);
	}
	tick_cgroups(self, tick);
	if (tick->cgroups.len && tick->summary.waits_sampled && targets_are_all(machine->targets))
		cgroup_waits_tick(self->tasks.processes, &machine->cgroups, self->tasks.ticks,
				  tick);
}

/* Looks at the waits of active threads, and for the targets' new threads and children. */
static uint64_t service(struct engine *engine)
{
	struct task_engine *self = (struct task_engine *)engine;
	struct followed_tasks *tasks = &self->tasks;

	if (!self->follows_tasks)
		return NEVER;
	uint64_t sampler_due =
		wait_sampler_service(&self->sampler, !targets_are_all(tasks->targets));

	if (targets_are_all(tasks->targets))
		return sampler_due;
	uint64_t now = now_ns();

	if (now >= tasks->look_due) {
		tasks->look_pause = discovery_look(tasks) ? QUICK_LOOK : tasks->look_pause * 3 / 2;
		tasks->look_pause = MIN(tasks->look_pause, SLOW_LOOK);
		tasks->look_due = now + tasks->look_pause;
	}
	return MIN(tasks->look_due, sampler_due);
}

static bool finished(const struct engine *engine)
{
	const struct task_engine *self = (const struct task_engine *)engine;

	for (const struct process *each = self->tasks.processes; each; each = each->hh.next)
		if (!each->end_sampled)
			return false;
	return self->machine->targets->pids.len;
}

static void describe(struct engine *engine, struct tick *tick)
{
	struct followed_tasks *tasks = &((struct task_engine *)engine)->tasks;

	for (struct process *process = tasks->processes; process; process = process->hh.next)
		if (!process->is_new)
			describe_process(tasks, process, false, tick);
}

static void detach(struct engine *engine)
{
	struct task_engine *self = (struct task_engine *)engine;

	cgroup_events_close(&self->cgroup_events, &self->machine->cgroups);
	for (struct process *process = self->tasks.processes; process; process = process->hh.next) {
		vec_each(thread, &process->threads) {
			(*thread)->wants_groups |= (*thread)->groups || process->target;
			thread_detach(*thread, &self->tasks.tracking);
		}
	}
	remainder_drop_counters(&self->remainder);
}

static bool attach(struct engine *engine, struct error *error)
{
	struct task_engine *self = (struct task_engine *)engine;
	struct followed_tasks *tasks = &self->tasks;

	(void)error;
	tasks->budget.limit = open_cpus(self->machine);
	if (!self->follows_tasks)
		return true;
	for (struct process *process = tasks->processes; process; process = process->hh.next) {
		vec_each(thread, &process->threads)
			if ((*thread)->wants_groups && (*thread)->known)
				thread_take_baseline(*thread, &tasks->tracking);
		if (tasks->wait_inputs != (tasks->tracking.set->plan->inputs & WAIT_INPUTS))
			process_forget_waits(process);
	}
	find_all_waits(self);
	budget_distribute(&tasks->budget, tasks->processes, &tasks->tracking);
	return true;
}

static void pause_cpus(struct engine *engine, bool paused)
{
	cpus_pause(&((struct task_engine *)engine)->machine->cpus, paused);
}

static void pause_own_thread(struct engine *engine, bool paused)
{
	struct followed_tasks *tasks = &((struct task_engine *)engine)->tasks;
	const struct process *own = discovery_find(tasks, getpid());
	struct thread *thread = own && own->threads.len ? own->threads.items[0] : NULL;
	uint64_t now = clock_ns(CLOCK_THREAD_CPUTIME_ID);

	if (thread && thread->groups && tasks->tracking.set->uses_core) {
		target_groups_pause_core(thread->groups, paused);
		thread->unwatched_ns += paused ? 0 : now - tasks->paused_since;
	}
	tasks->paused_since = now;
}

static void free_engine(struct engine *engine)
{
	struct task_engine *self = (struct task_engine *)engine;
	struct process *process, *next;

	cgroup_events_close(&self->cgroup_events, &self->machine->cgroups);
	HASH_ITER(hh, self->tasks.processes, process, next)
		remove_process(&self->tasks, process);
	discovery_done(&self->tasks);
	remainder_done(&self->remainder);
	wait_sampler_done(&self->sampler);
	free(self);
}

struct engine *task_engine_new(struct machine *machine)
{
	static const struct engine_ops ops = {
		.name = "task",
		.start = start,
		.tick = take_tick,
		.service = service,
		.finished = finished,
		.free = free_engine,
		.describe = describe,
		.detach = detach,
		.attach = attach,
		.pause_cpus = pause_cpus,
		.pause_own_thread = pause_own_thread,
	};
	struct task_engine *self = xcalloc(1, sizeof(*self));

	self->engine.ops = &ops;
	self->machine = machine;
	return &self->engine;
}

double task_engine_switch_ns(struct machine *machine)
{
	cpus_pause(&machine->cpus, true);
	uint64_t without = probe_switch_time();
	struct target_groups *own = target_groups_open(
		&machine->sets[SCOPE_TASK], (struct group_target){ .pid = 0, .cpu = ANY_CPU });
	uint64_t with = probe_switch_time();

	target_groups_close(own);
	cpus_pause(&machine->cpus, false);
	return without ? (double)excess(with, without) : 0;
}
