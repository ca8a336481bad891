#include "collect/switch/engine.h"

#include <math.h>

#include "collect/switch/accounts.h"
#include "counter/online.h"
#include "util/clock.h"

#define MEASURING_NAPS 16
#define LEAST_SWITCHES_A_SECOND 1000 /* on each CPU: a quiet moment says little about the next */
#define LONGEST_PAUSE (1500 * NS_PER_MS)
#define SHORTEST_PAUSE (10 * NS_PER_MS)
#define FIRST_PAUSE (100 * NS_PER_MS)
#define AIMED_FULLNESS 0.25

struct switch_engine {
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

static bool hand_over_counters(struct switch_engine *engine)
{
	const struct accounts *accounts = &engine->accounts;
	bool accepted = true;

	for (unsigned cpu = 0; cpu < engine->cpu_count; cpu++)
		for (size_t i = 0; i < accounts->columns.len; i++)
			if (accounts->columns.items[i] >= 0)
				accepted &= program_set_counter(
					engine->program, cpu, (unsigned)accounts->columns.items[i],
					cpus_descriptor(engine->cpus, (int)cpu, i),
					cpus_updated_with_previous(engine->cpus, (int)cpu, i));
	engine->openings = engine->cpus->openings;
	return accepted;
}

static void free_drained(struct drained *drained)
{
	vec_free(&drained->slots);
	vec_free(&drained->execs);
}

static void discard(struct switch_engine *engine, bool time_every_switch)
{
	struct drained drained;

	program_drain(engine->program, time_every_switch, &drained);
	free_drained(&drained);
}

/* BPF has only CLOCK_MONOTONIC, which can run percents fast where the time is being corrected. */
static double clock_rate(const struct switch_engine *engine)
{
	double elapsed = (double)(now_ns() - engine->made_at);
	double by_counters = (double)(counter_clock_ns() - engine->made_at_by_counters);

	/* A small difference may be only the moment between the two readings. */
	return fabs(by_counters - elapsed) > elapsed / 1000 + (double)NS_PER_MS
		       ? by_counters / elapsed
		       : 1;
}

static void drain(struct switch_engine *engine, bool core_was_resting)
{
	struct drained drained;
	uint64_t now = now_ns();

	if (!engine->program) {
		engine->accounts.incomplete = true;
		return;
	}
	program_drain(engine->program, false, &drained);
	engine->accounts.clock_rate = clock_rate(engine);
	accounts_post(&engine->accounts, &drained, core_was_resting);
	engine->cost_ns += drained.cost_ns;
	/* Between ticks only if the tables would otherwise fill. */
	double pause =
		(double)(now - engine->drained_at) * AIMED_FULLNESS / fmax(drained.fullness, 1e-9);

	engine->drain_due = now + (uint64_t)fmin(fmax(pause, SHORTEST_PAUSE), LONGEST_PAUSE);
	engine->drained_at = now;
	free_drained(&drained);
}

bool switch_engine_reattach(struct switch_engine *engine, struct error *error)
{
	struct switch_settings settings;

	if (!accounts_plan(&engine->accounts, &settings, error))
		return false;
	engine->program = program_load(settings, engine->cpu_count, error);
	if (!engine->program)
		return false;
	if (!hand_over_counters(engine)) {
		program_free(engine->program);
		engine->program = NULL;
		return fail(error, "BPF cannot read one of these counters");
	}
	/* The first flush starts each CPU; the second drops the counters' totals from before it. */
	discard(engine, false);
	discard(engine, false);
	/* Tasks may have come and gone while no program was loaded. */
	if (engine->started)
		task_table_scan(&engine->table);
	engine->accounts.incomplete = engine->started;
	return true;
}

bool switch_engine_is_loaded(const struct switch_engine *engine)
{
	return engine->program;
}

void switch_engine_detach(struct switch_engine *engine)
{
	program_free(engine->program);
	engine->program = NULL;
}

struct switch_engine *switch_engine_new(struct cpus *cpus, struct cgroups *cgroups,
					struct error *error)
{
	struct switch_engine *engine = xcalloc(1, sizeof(*engine));

	engine->cpus = cpus;
	engine->made_at = now_ns();
	engine->made_at_by_counters = counter_clock_ns();
	engine->cpu_count = count_cpus(cpus);
	engine->accounts =
		(struct accounts){ .cpus = cpus, .table = &engine->table, .cgroups = cgroups };
	if (switch_engine_reattach(engine, error))
		return engine;
	switch_engine_free(engine);
	return NULL;
}

void switch_engine_free(struct switch_engine *engine)
{
	if (!engine)
		return;
	program_free(engine->program);
	accounts_done(&engine->accounts);
	task_table_done(&engine->table);
	free(engine);
}

struct switch_cost switch_engine_measure(struct switch_engine *engine)
{
	struct drained drained;
	double online = (double)cpus_online(engine->cpus);

	discard(engine, true);
	uint64_t started = now_ns();

	for (int i = 0; i < MEASURING_NAPS; i++)
		sleep_ns(NS_PER_MS / 4);
	program_drain(engine->program, false, &drained);
	double others = (double)excess(drained.switches, (uint64_t)2 * MEASURING_NAPS);
	double rate =
		fmax(others / ns_to_seconds(now_ns() - started) / online, LEAST_SWITCHES_A_SECOND);
	double each = (double)drained.cost_ns / fmax((double)drained.switches, 1);

	free_drained(&drained);
	/* The slots that were just dropped may have held births and deaths. */
	if (engine->started)
		task_table_scan(&engine->table);
	return (struct switch_cost){ each, 100 * each * rate / (double)NS_PER_S };
}

void switch_engine_start(struct switch_engine *engine, const struct targets *targets,
			 const struct collector_wants *wants, uint64_t last_id)
{
	/* The program is running already, so nothing can slip in between the scan and its slots. */
	discard(engine, false);
	task_table_init(&engine->table, targets, wants, engine->accounts.cgroups, last_id);
	drain(engine, false);
	accounts_forget_counts(&engine->accounts);
	engine->started = true;
	engine->cost_ns = 0;
	engine->drain_due = now_ns() + FIRST_PAUSE;
}

void switch_engine_rest(struct switch_engine *engine, bool resting)
{
	drain(engine, !resting);
}

void switch_engine_collect(struct switch_engine *engine)
{
	drain(engine, engine->cpus->resting);
}

static bool follow_reopened_counters(struct switch_engine *engine)
{
	bool reopened = engine->program && engine->openings != engine->cpus->openings;

	if (reopened)
		hand_over_counters(engine);
	return reopened;
}

void switch_engine_tick(struct switch_engine *engine, struct tick *tick)
{
	struct accounts *accounts = &engine->accounts;

	/* A CPU's groups broke, or it was added beyond the tables: some counts are missing. */
	accounts->incomplete |=
		engine->cpus->broke || engine->cpus->by_number.len > engine->cpu_count;
	accounts_close(accounts, tick);
	tick->summary.own_cpu_ns += engine->cost_ns;
	engine->cost_ns = 0;
	follow_reopened_counters(engine);
}

uint64_t switch_engine_service(struct switch_engine *engine)
{
	engine->accounts.incomplete |= follow_reopened_counters(engine);
	if (engine->program && now_ns() >= engine->drain_due)
		drain(engine, engine->cpus->resting);
	return engine->program ? engine->drain_due : NEVER;
}

struct task_table *switch_engine_task_table(struct switch_engine *engine)
{
	return &engine->table;
}
