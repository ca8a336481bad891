/*
 * The task engine: counter groups on each thread. Cgroups get groups of their own while they are
 * shown, and what short-lived tasks did is estimated as a remainder.
 */
#include <sys/param.h>

#include "collect/machine.h"
#include "collect/task/cgroup_events.h"
#include "collect/task/followed_tasks.h"
#include "collect/task/remainder.h"
#include "counter/probe_switch.h"
#include "util/clock.h"

struct task_engine {
	struct engine engine;
	struct machine *machine;
	bool follows_tasks; /* false if only CPUs or cgroups are ever shown */
	struct followed_tasks tasks;
	struct remainder remainder;
	struct cgroup_events cgroup_events;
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

static void start(struct engine *engine)
{
	struct task_engine *self = (struct task_engine *)engine;
	struct machine *machine = self->machine;
	const struct targets *targets = machine->targets;
	const struct counter_set *set = &machine->sets[SCOPE_TASK];
	size_t descriptors = open_cpus(machine);
	struct tick discarded = { 0 };

	self->follows_tasks = targets->pids.len || (set->plan->scopes & SCOPE_BIT(SCOPE_TASK) &&
						    !machine->wants->only_cgroups);
	self->remainder.of_all_tasks = targets_are_all(targets);
	self->remainder.of_machine = targets_are_all(targets) && proc_in_initial_namespace();
	if (self->follows_tasks && targets->command && descriptors > 2 * set->descriptors) {
		remainder_open_command(&self->remainder, set, targets->command);
		descriptors -= self->remainder.tree_counters->descriptors + 1;
	}
	if (self->follows_tasks)
		followed_tasks_init(&self->tasks, targets, machine->wants, set, descriptors,
				    machine->load.forks, &engine->last_task_id);
	/* A cgroup's groups are opened by the tick that finds it. */
	tick_reset(&discarded, set->plan);
	tick_cgroups(self, &discarded);
	tick_done(&discarded);
}

static void take_tick(struct engine *engine, struct tick *tick)
{
	struct task_engine *self = (struct task_engine *)engine;
	struct machine *machine = self->machine;
	const struct counter_set *set = &machine->sets[SCOPE_TASK];

	cpus_tick(&machine->cpus, &machine->load, tick);
	if (self->follows_tasks) {
		remainder_read_totals(&self->remainder, set, tick);
		followed_tasks_tick(&self->tasks, machine->load.forks, tick);
		remainder_add_row(&self->remainder, set->plan, tick);
		turns_review(&machine->turns, tick);
	}
	tick_cgroups(self, tick);
}

static uint64_t service(struct engine *engine)
{
	struct task_engine *self = (struct task_engine *)engine;

	return self->follows_tasks ? followed_tasks_service(&self->tasks) : NEVER;
}

static bool finished(const struct engine *engine)
{
	const struct task_engine *self = (const struct task_engine *)engine;

	return self->follows_tasks && followed_tasks_finished(&self->tasks);
}

static void describe(struct engine *engine, struct tick *tick)
{
	followed_tasks_describe(&((struct task_engine *)engine)->tasks, tick);
}

static void detach(struct engine *engine)
{
	struct task_engine *self = (struct task_engine *)engine;

	cgroup_events_close(&self->cgroup_events, &self->machine->cgroups);
	followed_tasks_detach(&self->tasks);
	remainder_drop_counters(&self->remainder);
}

static bool attach(struct engine *engine, struct error *error)
{
	struct task_engine *self = (struct task_engine *)engine;
	size_t descriptors = open_cpus(self->machine);

	(void)error;
	if (self->follows_tasks)
		followed_tasks_reattach(&self->tasks, descriptors);
	return true;
}

static void pause_cpus(struct engine *engine, bool paused)
{
	cpus_pause(&((struct task_engine *)engine)->machine->cpus, paused);
}

static void pause_own_thread(struct engine *engine, bool paused)
{
	followed_tasks_pause_own(&((struct task_engine *)engine)->tasks, paused);
}

static void free_engine(struct engine *engine)
{
	struct task_engine *self = (struct task_engine *)engine;

	cgroup_events_close(&self->cgroup_events, &self->machine->cgroups);
	followed_tasks_done(&self->tasks);
	remainder_done(&self->remainder);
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
