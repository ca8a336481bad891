/* The switch engine: a BPF program charges the per-CPU groups to tasks at each context switch. */
#include <math.h>
#include <sys/param.h>

#include "collect/machine.h"
#include "collect/switch/accounts.h"
#include "counter/online.h"
#include "util/clock.h"

#define MEASURING_SLEEPS 16
#define LEAST_SWITCHES_A_SECOND 1000 /* on each CPU, in case it is measured while quiet */
#define LONGEST_PAUSE (1500 * NS_PER_MS)
#define SHORTEST_PAUSE (10 * NS_PER_MS)
#define FIRST_PAUSE (100 * NS_PER_MS)
#define AIMED_FULLNESS 0.25

/* A polled process has two files open, and all take at most a quarter of the spare descriptors. */
#define MOST_PROCESSES_WITH_FILES 64
#define SPARE_DESCRIPTORS_FOR_A_PROCESS 8

struct switch_engine {
	struct engine engine;
	struct machine *machine;
	struct cpus *cpus;
	struct program *program;
	struct accounts accounts;
	struct task_table table;
	unsigned cpu_count;
	unsigned openings; /* of the CPUs' groups, when the program was last given them */
	uint64_t drained_at, drain_due;
	uint64_t made_at, made_at_by_counters;
	uint64_t cost_ns;
	bool started;
	bool needs_survey; /* some tasks' waits began or ended unseen */
};

/* With room for the CPUs that are present and offline. */
static unsigned count_cpus(const struct cpus *cpus)
{
	struct cpuset present;
	size_t count = cpus->by_number.len;

	present_cpus(&present);
	for (int cpu = (int)count; cpu < MAX_CPUS; cpu++)
		count = cpuset_has(&present, cpu) ? (size_t)cpu + 1 : count;
	return (unsigned)count;
}

static bool hand_over_counters(struct switch_engine *self)
{
	const struct accounts *accounts = &self->accounts;
	bool accepted = true;

	for (unsigned cpu = 0; cpu < self->cpu_count; cpu++)
		for (size_t i = 0; i < accounts->columns.len; i++)
			if (accounts->columns.items[i] >= 0)
				accepted &= program_set_counter(
					self->program, cpu, (unsigned)accounts->columns.items[i],
					cpus_descriptor(self->cpus, (int)cpu, i),
					cpus_updated_with_previous(self->cpus, (int)cpu, i));
	self->openings = self->cpus->openings;
	return accepted;
}

static void free_drained(struct drained *drained)
{
	vec_free(&drained->slots);
	vec_free(&drained->execs);
}

static void discard(struct switch_engine *self, unsigned options)
{
	struct drained drained;

	program_drain(self->program, options, &drained);
	self->needs_survey = true;
	free_drained(&drained);
}

/* BPF has only CLOCK_MONOTONIC, which can run percents fast where the time is being corrected. */
static double clock_rate(const struct switch_engine *self)
{
	double elapsed = (double)(now_ns() - self->made_at);
	double by_counters = (double)(counter_clock_ns() - self->made_at_by_counters);

	/* A small difference may be only the moment between the two readings. */
	return fabs(by_counters - elapsed) > elapsed / 1000 + (double)NS_PER_MS
		       ? by_counters / elapsed
		       : 1;
}

static void drain(struct switch_engine *self, bool core_was_paused)
{
	struct drained drained;
	uint64_t now = now_ns();

	if (!self->program) {
		self->accounts.incomplete = true;
		return;
	}
	program_drain(self->program, self->needs_survey ? DRAIN_WITH_SURVEY : 0, &drained);
	self->needs_survey = drained.overflowed || drained.incomplete;
	self->accounts.clock_rate = clock_rate(self);
	accounts_post(&self->accounts, &drained, core_was_paused);
	self->cost_ns += drained.cost_ns;
	/* The next drain comes before the next tick only if the tables would otherwise fill. */
	double pause =
		(double)(now - self->drained_at) * AIMED_FULLNESS / fmax(drained.fullness, 1e-9);

	self->drain_due = now + (uint64_t)fmin(fmax(pause, SHORTEST_PAUSE), LONGEST_PAUSE);
	self->drained_at = now;
	free_drained(&drained);
}

static void detach(struct engine *engine)
{
	struct switch_engine *self = (struct switch_engine *)engine;

	program_free(self->program);
	self->program = NULL;
}

/* If this fails, ticks have no tasks until a later call succeeds. */
static bool attach(struct engine *engine, struct error *error)
{
	struct switch_engine *self = (struct switch_engine *)engine;
	struct machine *machine = self->machine;
	struct switch_settings settings;

	cpus_open(self->cpus, &machine->sets[SCOPE_CPU], &machine->load, machine->descriptors);
	machine->turns = (struct turns){ .possible = false };
	self->cpu_count = count_cpus(self->cpus);
	if (!accounts_plan(&self->accounts, &settings, error))
		return false;
	self->program = program_load(settings, self->cpu_count, error);
	if (!self->program)
		return false;
	if (!hand_over_counters(self)) {
		detach(engine);
		return fail(error, "BPF cannot read one of these counters");
	}
	/* The first flush starts each CPU; the second drops the counters' totals from before it. */
	discard(self, 0);
	discard(self, 0);
	/* Tasks may have come and gone while no program was loaded. */
	if (self->started) {
		task_table_scan(&self->table);
		drain(self, false);
		accounts_forget_counts(&self->accounts);
	}
	self->accounts.incomplete = self->started;
	return true;
}

static void start(struct engine *engine)
{
	struct switch_engine *self = (struct switch_engine *)engine;
	struct machine *machine = self->machine;

	/* The program is running already, so no task can be born unseen during the scan. */
	discard(self, 0);
	task_table_init(&self->table, machine->targets, machine->wants, &machine->cgroups,
			&engine->last_task_id);
	drain(self, false);
	accounts_forget_counts(&self->accounts);
	alloc_trim(); /* the survey had a slot for every thread */
	self->started = true;
	self->cost_ns = 0;
	self->drain_due = now_ns() + FIRST_PAUSE;
}

static bool follow_reopened_counters(struct switch_engine *self)
{
	bool reopened = self->program && self->openings != self->cpus->openings;

	if (reopened)
		hand_over_counters(self);
	return reopened;
}

/* A screen polls the same few processes again and again, so it keeps their files open. */
static size_t most_with_files(const struct machine *machine)
{
	size_t spare = excess(machine->descriptors, machine->cpus.descriptors);

	return machine->wants->shown.len
		       ? MIN(spare / SPARE_DESCRIPTORS_FOR_A_PROCESS, MOST_PROCESSES_WITH_FILES)
		       : 0;
}

static void take_tick(struct engine *engine, struct tick *tick)
{
	struct switch_engine *self = (struct switch_engine *)engine;

	drain(self, self->cpus->paused);
	cpus_tick(self->cpus, &self->machine->load, tick);
	/* What a reopened counter gathers until then goes to one task, so this comes at once. */
	follow_reopened_counters(self);
	/* Some counts are missing if a CPU's groups broke, or it was added beyond the tables. */
	self->accounts.incomplete |=
		self->cpus->broke || self->cpus->by_number.len > self->cpu_count;
	self->table.most_with_files = most_with_files(self->machine);
	accounts_close(&self->accounts, tick);
	tick->summary.own_cpu_ns += self->cost_ns;
	self->cost_ns = 0;
}

static uint64_t service(struct engine *engine)
{
	struct switch_engine *self = (struct switch_engine *)engine;

	self->accounts.incomplete |= follow_reopened_counters(self);
	if (self->program && now_ns() >= self->drain_due)
		drain(self, self->cpus->paused);
	return self->program ? self->drain_due : NEVER;
}

static bool finished(const struct engine *engine)
{
	return task_table_finished(&((const struct switch_engine *)engine)->table);
}

static void describe(struct engine *engine, struct tick *tick)
{
	task_table_describe(&((struct switch_engine *)engine)->table, tick);
}

/* Draining at both ends of a pause keeps its slots apart from those that had counters. */
static void pause_cpus(struct engine *engine, bool paused)
{
	struct switch_engine *self = (struct switch_engine *)engine;

	if (paused)
		drain(self, false);
	cpus_pause(self->cpus, paused);
	if (!paused)
		drain(self, true);
}

static void free_engine(struct engine *engine)
{
	struct switch_engine *self = (struct switch_engine *)engine;

	detach(engine);
	cgroups_forget_counts(&self->machine->cgroups);
	accounts_done(&self->accounts);
	task_table_done(&self->table);
	free(self);
}

struct engine *switch_engine_new(struct machine *machine, struct error *error)
{
	static const struct engine_ops ops = {
		.name = "switch",
		.start = start,
		.tick = take_tick,
		.service = service,
		.finished = finished,
		.free = free_engine,
		.describe = describe,
		.detach = detach,
		.attach = attach,
		.pause_cpus = pause_cpus,
	};
	struct switch_engine *self = xcalloc(1, sizeof(*self));

	*self = (struct switch_engine){
		.engine.ops = &ops,
		.machine = machine,
		.cpus = &machine->cpus,
		.accounts = { .cpus = &machine->cpus,
			      .table = &self->table,
			      .cgroups = &machine->cgroups,
			      .waits.quotas = &machine->quotas },
		.made_at = now_ns(),
		.made_at_by_counters = counter_clock_ns(),
	};
	if (attach(&self->engine, error))
		return &self->engine;
	free_engine(&self->engine);
	return NULL;
}

struct switch_cost switch_engine_measure(struct engine *engine)
{
	struct switch_engine *self = (struct switch_engine *)engine;
	struct drained drained;
	double online = (double)cpus_online(self->cpus);

	discard(self, DRAIN_THEN_TIME_ALL);
	uint64_t started = now_ns();

	for (int i = 0; i < MEASURING_SLEEPS; i++)
		sleep_ns(NS_PER_MS / 4);
	program_drain(self->program, 0, &drained);
	double others = (double)excess(drained.switches, (uint64_t)2 * MEASURING_SLEEPS);
	double rate =
		fmax(others / ns_to_seconds(now_ns() - started) / online, LEAST_SWITCHES_A_SECOND);
	double each = (double)drained.cost_ns / fmax((double)drained.switches, 1);

	free_drained(&drained);
	/* The slots that were just dropped may have held births and deaths. */
	if (self->started)
		task_table_scan(&self->table);
	return (struct switch_cost){ .ns_each = each,
				     .machine_share = 100 * each * rate / (double)NS_PER_S };
}
