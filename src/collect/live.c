#include "collect/live.h"

#include <sys/param.h>
#include <sys/resource.h>

#include "collect/health.h"
#include "collect/remainder.h"
#include "collect/turns.h"
#include "counter/kernel.h"
#include "util/clock.h"

/* For /proc files, user lookups, the terminal and the like. */
#define SPARE_DESCRIPTORS 12

struct live {
	struct source source;
	struct core_pmus cores;
	struct counter_set sets[SCOPE_COUNT];
	struct health health;
	unsigned reopenings;
	struct load load;
	struct cpus cpus;
	struct turns turns;
	struct task_engine engine;
	struct remainder remainder;
	bool follows_tasks;
	size_t descriptors; /* that counters may take */
	uint64_t ticked_at, own_cpu_ns, boot_time_ns;
};

static size_t claim_descriptors(void)
{
	struct rlimit limit = { 0 };

	getrlimit(RLIMIT_NOFILE, &limit);
	struct rlimit raised = { limit.rlim_max, limit.rlim_max };

	if (!setrlimit(RLIMIT_NOFILE, &raised))
		limit = raised;
	return (size_t)excess(MIN(limit.rlim_cur, INT32_MAX),
			      proc_open_descriptors() + SPARE_DESCRIPTORS);
}

static void prepare_sets(struct counter_set sets[SCOPE_COUNT], const struct plan *plan,
			 const struct core_pmus *cores, struct health *health)
{
	for (int scope = 0; scope < SCOPE_COUNT; scope++)
		counter_set_init(&sets[scope], plan, (enum scope)scope, cores);
	health_examine(health, sets);
}

static void free_sets(struct counter_set sets[SCOPE_COUNT])
{
	for (int scope = 0; scope < SCOPE_COUNT; scope++)
		counter_set_done(&sets[scope]);
}

/* Opens the per-CPU groups, and gives the descriptors that are left for tasks. */
static size_t open_cpus(struct live *live)
{
	const struct counter_set *tasks = &live->sets[SCOPE_TASK];

	cpus_open(&live->cpus, &live->sets[SCOPE_CPU], &live->load,
		  tasks->descriptors ? live->descriptors / 2 : live->descriptors);
	turns_start(&live->turns, &live->cpus, tasks);
	return MIN(live->descriptors - live->cpus.descriptors, tasks->plan->max_descriptors);
}

static void close_counters(struct live *live)
{
	task_engine_detach(&live->engine);
	remainder_drop_counters(&live->remainder);
	cpus_close(&live->cpus);
	free_sets(live->sets);
}

static void reopen_counters(struct live *live)
{
	size_t descriptors = open_cpus(live);

	if (live->follows_tasks)
		task_engine_reattach(&live->engine, descriptors);
}

static void set_plan(struct source *source, const struct plan *plan)
{
	struct live *live = (struct live *)source;

	close_counters(live);
	health_done(&live->health);
	prepare_sets(live->sets, plan, &live->cores, &live->health);
	reopen_counters(live);
}

static void make_room(struct source *source, bool room)
{
	struct live *live = (struct live *)source;

	if (live->sets[SCOPE_CPU].uses_core)
		cpus_rest(&live->cpus, room);
	task_engine_rest_own(&live->engine, room);
}

/* Starts and stops using counters as they appear and vanish. */
static void reexamine(struct live *live, struct tick *tick)
{
	struct counter_set sets[SCOPE_COUNT];

	make_room(&live->source, true);
	prepare_sets(sets, live->sets[SCOPE_TASK].plan, &live->cores, &live->health);
	make_room(&live->source, false);
	if (counter_set_equal(&sets[SCOPE_TASK], &live->sets[SCOPE_TASK]) &&
	    counter_set_equal(&sets[SCOPE_CPU], &live->sets[SCOPE_CPU])) {
		free_sets(sets);
		return;
	}
	/* A counter that has gone silent did so in the interval just read. */
	for (int scope = 0; scope < SCOPE_COUNT; scope++)
		for (size_t i = 0; i < tick->counters[scope].len; i++)
			if (sets[scope].members[i].status > PTOP_EXACT &&
			    sets[scope].members[i].status != PTOP_DENIED)
				tick->counters[scope].items[i].status =
					sets[scope].members[i].status;
	close_counters(live);
	memcpy(live->sets, sets, sizeof(sets));
	reopen_counters(live);
	live->reopenings++;
}

static void tick_tasks(struct live *live, struct tick *tick)
{
	const struct counter_set *set = &live->sets[SCOPE_TASK];

	remainder_read_totals(&live->remainder, set, tick);
	task_engine_tick(&live->engine, live->load.forks, tick);
	remainder_add_row(&live->remainder, set->plan, tick);
	turns_review(&live->turns, tick);
}

static void take_tick(struct source *source, struct tick *tick)
{
	struct live *live = (struct live *)source;
	uint64_t own_cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);

	tick_reset(tick, live->sets[SCOPE_TASK].plan);
	load_read(&live->load, kernel_root());
	uint64_t now = now_ns();

	tick->summary = (struct tick_summary){
		.time_ns = clock_ns(CLOCK_REALTIME),
		.boot_time_ns = live->boot_time_ns,
		.interval_ns = now - live->ticked_at,
		.own_cpu_ns = own_cpu_ns - live->own_cpu_ns,
		.engine = "task",
		.taking_turns = live->turns.active,
	};
	live->ticked_at = now;
	live->own_cpu_ns = own_cpu_ns;
	for (int scope = 0; scope < SCOPE_COUNT; scope++)
		counter_set_report(&live->sets[scope], tick);
	cpus_tick(&live->cpus, &live->load, tick);
	if (live->follows_tasks)
		tick_tasks(live, tick);
	if (health_review(&live->health, live->sets, tick))
		reexamine(live, tick);
	tick->summary.reopenings = live->reopenings;
}

static void describe(struct source *source, struct tick *tick)
{
	struct live *live = (struct live *)source;

	tick_reset(tick, live->sets[SCOPE_TASK].plan);
	task_engine_describe(&live->engine, tick);
}

static uint64_t service(struct source *source)
{
	struct live *live = (struct live *)source;
	uint64_t next_look = live->follows_tasks ? task_engine_service(&live->engine) : NEVER;
	uint64_t next_turn = turns_service(&live->turns, &live->cpus, source->wants);

	return MIN(next_look, next_turn);
}

static bool finished(const struct source *source)
{
	const struct live *live = (const struct live *)source;

	return live->follows_tasks && task_engine_finished(&live->engine);
}

static void free_live(struct source *source)
{
	struct live *live = (struct live *)source;

	task_engine_done(&live->engine);
	remainder_done(&live->remainder);
	cpus_done(&live->cpus);
	load_done(&live->load);
	free_sets(live->sets);
	health_done(&live->health);
	free(live);
}

struct source *live_new(const struct targets *targets, const struct source_wants *wants,
			const struct plan *plan, struct error *error)
{
	static const struct source_ops ops = { set_plan,  take_tick, describe, service,
					       make_room, finished,  free_live };
	struct live *live = xcalloc(1, sizeof(*live));

	live->source = (struct source){ &ops, wants };
	live->follows_tasks = plan->scopes & SCOPE_BIT(SCOPE_TASK) || targets->pids.len;
	if (!load_read(&live->load, kernel_root()) ||
	    (live->follows_tasks && !proc_matches_namespace())) {
		error_set(error,
			  "/proc is missing, or belongs to another PID namespace (mount this "
			  "one's: `mount -t proc proc /proc`, or `unshare --mount-proc`)");
		free_live(&live->source);
		return NULL;
	}
	core_pmus_read(&live->cores, kernel_root());
	live->descriptors = claim_descriptors();
	live->boot_time_ns = clock_ns(CLOCK_REALTIME) - clock_ns(CLOCK_BOOTTIME);
	live->remainder.of_machine = targets_are_all(targets) && proc_in_initial_namespace();
	prepare_sets(live->sets, plan, &live->cores, &live->health);
	size_t descriptors = open_cpus(live);
	const struct counter_set *tasks = &live->sets[SCOPE_TASK];

	if (live->follows_tasks && targets->command && descriptors > 2 * tasks->descriptors) {
		remainder_open_command(&live->remainder, tasks, targets->command);
		descriptors -= live->remainder.tree_counters->descriptors + 1;
	}
	if (live->follows_tasks)
		task_engine_init(&live->engine, targets, wants, tasks, descriptors,
				 live->load.forks);
	/* Opening counters can take tens of milliseconds, which are no part of the first interval.
	 */
	struct tick discarded = { 0 };

	tick_reset(&discarded, plan);
	load_read(&live->load, kernel_root());
	cpus_tick(&live->cpus, &live->load, &discarded);
	tick_done(&discarded);
	live->ticked_at = now_ns();
	live->own_cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
	return &live->source;
}

bool live_has_hardware_column(const struct plan *plan, enum scope scope)
{
	struct counter_set sets[SCOPE_COUNT];
	struct health health = { .probe_pause = 0 };
	struct core_pmus cores;
	bool found = false;

	core_pmus_read(&cores, kernel_root());
	prepare_sets(sets, plan, &cores, &health);
	vec_each(column, &plan->columns[scope]) {
		bool hardware = false, whole = true;

		for (size_t i = 0; i < plan->counters.len; i++) {
			if (!plan_uses_counter(plan, *column, scope, i))
				continue;
			hardware |= plan->counters.items[i].event.class == EVENT_CORE;
			whole &= sets[scope].members[i].status == PTOP_EXACT;
		}
		found |= hardware && whole;
	}
	free_sets(sets);
	health_done(&health);
	return found;
}
