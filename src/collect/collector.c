#include "collect/collector.h"

#include <stdio.h>
#include <sys/param.h>
#include <sys/resource.h>

#include "collect/health.h"
#include "collect/switch/engine.h"
#include "collect/task/cgroup_events.h"
#include "collect/task/remainder.h"
#include "collect/turns.h"
#include "counter/kernel.h"
#include "counter/probe.h"
#include "counter/probe_switch.h"
#include "process/descriptors.h"
#include "util/clock.h"
#include "util/text.h"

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
	struct cgroups cgroups;
	const struct targets *targets;
	struct engine_choice choice;
	bool weighs_engines;      /* again for each plan, since its events decide what each costs */
	uint64_t last_dropped_id; /* of a replaced engine's tasks, until a tick has said so */
	struct switch_engine *switches;
	/* These are used only without it. */
	struct turns turns;
	struct followed_tasks engine;
	struct remainder remainder;
	struct cgroup_events cgroup_events;
	bool follows_tasks;
	size_t descriptors; /* that counters may take */
	uint64_t ticked_at, own_cpu_ns, boot_time_ns;
};

static size_t claim_descriptors(void)
{
	return (size_t)excess(descriptors_raise_limit(),
			      proc_open_descriptors() + SPARE_DESCRIPTORS);
}

static void prepare_sets(struct counter_set sets[SCOPE_COUNT], const struct plan *plan,
			 const struct core_pmus *cores, struct health *health,
			 enum engine_kind engine)
{
	counter_set_init_for(&sets[SCOPE_TASK], plan, SCOPE_TASK, SCOPE_BIT(SCOPE_TASK), cores);
	counter_set_init_for(&sets[SCOPE_CPU], plan, SCOPE_CPU,
			     engine == ENGINE_SWITCH ? ALL_SCOPES : SCOPE_BIT(SCOPE_CPU), cores);
	health_examine(health, sets);
}

static void note_who_has_groups(struct live *live)
{
	live->health.counts_tasks =
		live->choice.engine == ENGINE_TASK && !live->source.wants->cgroups;
}

static void prepare_own_sets(struct live *live, const struct plan *plan)
{
	note_who_has_groups(live);
	prepare_sets(live->sets, plan, &live->cores, &live->health, live->choice.engine);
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
	bool per_task = live->choice.engine == ENGINE_TASK;

	cpus_open(&live->cpus, &live->sets[SCOPE_CPU], &live->load,
		  per_task && tasks->descriptors ? live->descriptors / 2 : live->descriptors);
	live->turns = (struct turns){ 0 };
	if (per_task)
		turns_start(&live->turns, &live->cpus, tasks);
	return MIN(live->descriptors - live->cpus.descriptors, tasks->plan->max_descriptors);
}

static void close_counters(struct live *live)
{
	if (live->switches)
		switch_engine_detach(live->switches);
	cgroup_events_close(&live->cgroup_events, &live->cgroups);
	followed_tasks_detach(&live->engine);
	remainder_drop_counters(&live->remainder);
	cpus_close(&live->cpus);
	free_sets(live->sets);
}

static void explain(struct live *live, const char *brief, const char *reason, const char *detail)
{
	text_copy(live->choice.brief, sizeof(live->choice.brief), brief);
	snprintf(live->choice.reason, sizeof(live->choice.reason), "%s%s", reason, detail);
}

static void reopen_counters(struct live *live)
{
	size_t descriptors = open_cpus(live);
	struct error error;

	if (live->switches && !switch_engine_reattach(live->switches, &error))
		explain(live, "stopped", "it cannot count these events: ", error.text);
	if (live->follows_tasks)
		followed_tasks_reattach(&live->engine, descriptors);
}

static void rest_cpus(struct live *live, bool resting)
{
	if (!live->sets[SCOPE_CPU].uses_core || resting == live->cpus.resting)
		return;
	if (live->switches && resting)
		switch_engine_rest(live->switches, true);
	cpus_rest(&live->cpus, resting);
	if (live->switches && !resting)
		switch_engine_rest(live->switches, false);
}

static void make_room(struct source *source, bool room)
{
	struct live *live = (struct live *)source;

	rest_cpus(live, room);
	followed_tasks_rest_own(&live->engine, room);
}

/* On x86, a core PMU lists only those of its CPUs that are online. Gives whether a type is new. */
static bool follow_core_types(struct live *live)
{
	bool same_cpus = live->load.cpus.len == cpus_online(&live->cpus), changed = false;
	struct core_pmus now;

	if (live->cores.count < 2)
		return false;
	vec_each(times, &live->load.cpus)
		same_cpus &= core_pmus_type_of(&live->cores, times->cpu) != NULL;
	if (same_cpus)
		return false;
	core_pmus_read(&now, kernel_root());
	if (now.count != live->cores.count)
		return false;
	for (size_t i = 0; i < now.count; i++)
		changed |= pmu_has_cpus(&now.pmus[i]) && !pmu_has_cpus(&live->cores.pmus[i]);
	live->cores = now;
	return changed;
}

/* Starts and stops using counters as they appear and vanish. */
static void reexamine(struct live *live, bool new_core_type, struct tick *tick)
{
	struct counter_set sets[SCOPE_COUNT];

	make_room(&live->source, true);
	prepare_sets(sets, live->sets[SCOPE_TASK].plan, &live->cores, &live->health,
		     live->choice.engine);
	make_room(&live->source, false);
	if (!new_core_type && counter_set_equal(&sets[SCOPE_TASK], &live->sets[SCOPE_TASK]) &&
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
	followed_tasks_tick(&live->engine, live->load.forks, tick);
	remainder_add_row(&live->remainder, set->plan, tick);
	turns_review(&live->turns, tick);
}

static void tick_cgroups(struct live *live, struct tick *tick)
{
	size_t spare = excess(live->descriptors,
			      live->cpus.descriptors + live->engine.tracking.descriptors);
	const struct counter_set *set = &live->sets[SCOPE_TASK];

	cgroup_events_tick(&live->cgroup_events, &live->cgroups, set, &live->load,
			   MIN(live->follows_tasks ? spare / 2 : spare, set->plan->max_descriptors),
			   tick);
}

static void take_tick(struct source *source, struct tick *tick)
{
	struct live *live = (struct live *)source;
	uint64_t own_cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);

	tick_reset(tick, live->sets[SCOPE_TASK].plan);
	tick->last_dropped_id = live->last_dropped_id;
	live->last_dropped_id = 0;
	load_read(&live->load, kernel_root());
	uint64_t now = counter_clock_ns();

	if (live->switches)
		switch_engine_collect(live->switches);
	bool new_core_type = follow_core_types(live);

	tick->summary = (struct tick_summary){
		.time_ns = clock_ns(CLOCK_REALTIME),
		.boot_time_ns = live->boot_time_ns,
		.interval_ns = now - live->ticked_at,
		.own_cpu_ns = own_cpu_ns - live->own_cpu_ns,
		.engine = live->switches ? "switch" : "task",
		.engine_reason = live->choice.reason,
		.engine_brief = live->choice.brief,
		.taking_turns = live->turns.active || live->turns.for_sampler,
	};
	live->ticked_at = now;
	live->own_cpu_ns = own_cpu_ns;
	for (int scope = 0; scope < SCOPE_COUNT; scope++)
		counter_set_report(&live->sets[scope], tick);
	cpus_tick(&live->cpus, &live->load, tick);
	if (live->follows_tasks)
		tick_tasks(live, tick);
	if (live->switches)
		switch_engine_tick(live->switches, tick);
	else
		tick_cgroups(live, tick);
	note_who_has_groups(live);
	if (health_review(&live->health, live->sets, tick) || new_core_type)
		reexamine(live, new_core_type, tick);
	tick->summary.reopenings = live->reopenings;
}

static void describe(struct source *source, struct tick *tick)
{
	struct live *live = (struct live *)source;

	tick_reset(tick, live->sets[SCOPE_TASK].plan);
	if (live->switches)
		task_table_describe(switch_engine_task_table(live->switches), tick);
	else
		followed_tasks_describe(&live->engine, tick);
}

static uint64_t service(struct source *source)
{
	struct live *live = (struct live *)source;
	uint64_t next_look = live->switches        ? switch_engine_service(live->switches)
			     : live->follows_tasks ? followed_tasks_service(&live->engine)
						   : NEVER;
	uint64_t next_turn = turns_service(&live->turns, &live->cpus, source->wants);

	rest_cpus(live, live->turns.resting);
	if (turns_retry_is_due(&live->turns)) {
		followed_tasks_rest_own(&live->engine, true);
		turns_retry(&live->turns, &live->sets[SCOPE_TASK]);
		followed_tasks_rest_own(&live->engine, false);
	}
	return MIN(next_look, next_turn);
}

static bool finished(const struct source *source)
{
	const struct live *live = (const struct live *)source;

	if (live->switches)
		return task_table_finished(switch_engine_task_table(live->switches));
	return live->follows_tasks && followed_tasks_finished(&live->engine);
}

static void free_live(struct source *source)
{
	struct live *live = (struct live *)source;

	switch_engine_free(live->switches);
	cgroup_events_close(&live->cgroup_events, &live->cgroups);
	cgroups_done(&live->cgroups);
	followed_tasks_done(&live->engine);
	remainder_done(&live->remainder);
	cpus_done(&live->cpus);
	load_done(&live->load);
	free_sets(live->sets);
	health_done(&live->health);
	free(live);
}

static bool load_switch_engine(struct live *live, const struct plan *plan, struct error *why_not)
{
	struct event clock;

	event_parse(&clock, "cpu-clock", why_not);
	if (probe_open(&clock, SCOPE_CPU, &live->cores).finding != FOUND_OK)
		return fail(
			why_not,
			"this user may not count whole CPUs (it takes root, or CAP_PERFMON with CAP_BPF)");
	live->choice.engine = ENGINE_SWITCH;
	prepare_own_sets(live, plan);
	open_cpus(live);
	live->switches = switch_engine_new(&live->cpus, &live->cgroups, why_not);
	live->choice.switch_can_run = live->switches;
	return live->switches;
}

/* What the task engine adds to a switch between two threads that it watches. */
static double task_engine_switch_ns(struct live *live)
{
	cpus_rest(&live->cpus, true);
	uint64_t without = probe_switch_time();
	struct target_groups *own = target_groups_open(
		&live->sets[SCOPE_TASK], (struct group_target){ .pid = 0, .cpu = ANY_CPU });
	uint64_t with = probe_switch_time();

	target_groups_close(own);
	cpus_rest(&live->cpus, false);
	return without ? (double)excess(with, without) : 0;
}

/*
 * In a VM each access to a PMU register traps, and the task engine makes several times as many.
 * So with hardware events, going over the limit is no reason to take it unless it is cheaper.
 */
static bool switch_engine_is_cheap(struct live *live, const struct plan *plan)
{
	struct switch_cost cost = switch_engine_measure(live->switches);
	bool within = cost.machine_share <= plan->max_switch_cost, cheap = within;

	snprintf(
		live->choice.reason, sizeof(live->choice.reason),
		"reading counters at each switch takes %.0f ns, about %.2f%% of the machine, which is %s the limit of %g%%",
		cost.ns_each, cost.machine_share, within ? "within" : "over",
		plan->max_switch_cost);
	if (!within && plan->max_switch_cost > 0 && live->sets[SCOPE_TASK].uses_core) {
		double other_ns = task_engine_switch_ns(live);

		cheap = cost.ns_each <= other_ns;
		text_append(live->choice.reason, sizeof(live->choice.reason),
			    ", %s counters on each thread take %.0f ns", cheap ? "but" : "and",
			    other_ns);
	}
	snprintf(live->choice.brief, sizeof(live->choice.brief),
		 cheap ? "%.0f ns each" : "BPF too costly", cost.ns_each);
	return cheap;
}

static void unload_switch_engine(struct live *live)
{
	close_counters(live);
	switch_engine_free(live->switches);
	live->switches = NULL;
	live->choice.engine = ENGINE_TASK;
}

/* Leaves the switch engine loaded if it is the one. False only if it was named and cannot run. */
static bool choose_engine(struct live *live, enum engine_kind engine, const struct targets *targets,
			  const struct plan *plan, struct error *error)
{
	if (engine != ENGINE_AUTO)
		explain(live, "chosen", "it was asked for", "");
	else if (targets->pids.len)
		explain(live, "for -p", "-p needs counters on its own threads only", "");
	else if (!(plan->scopes & SCOPE_BIT(SCOPE_TASK)))
		explain(live, "no tasks", "no tasks are counted", "");
	else if (!load_switch_engine(live, plan, error))
		explain(live, "no BPF", "the switch engine cannot run: ", error->text);
	else if (switch_engine_is_cheap(live, plan))
		return true;
	if (engine == ENGINE_SWITCH)
		return load_switch_engine(live, plan, error) ||
		       fail_within(error, "the switch engine cannot run: ");
	unload_switch_engine(live);
	return true;
}

static void start_task_engine(struct live *live, const struct targets *targets,
			      const struct plan *plan)
{
	const struct collector_wants *wants = live->source.wants;
	const struct counter_set *tasks = &live->sets[SCOPE_TASK];

	live->follows_tasks =
		(plan->scopes & SCOPE_BIT(SCOPE_TASK) && !wants->only_cgroups) || targets->pids.len;
	live->remainder.of_all_tasks = targets_are_all(targets);
	live->remainder.of_machine = targets_are_all(targets) && proc_in_initial_namespace();
	prepare_own_sets(live, plan);
	size_t descriptors = open_cpus(live);

	if (live->follows_tasks && targets->command && descriptors > 2 * tasks->descriptors) {
		remainder_open_command(&live->remainder, tasks, targets->command);
		descriptors -= live->remainder.tree_counters->descriptors + 1;
	}
	if (live->follows_tasks)
		followed_tasks_init(&live->engine, targets, wants, tasks, descriptors,
				    live->load.forks, live->last_dropped_id);
}

static bool move_to_switch_engine(struct live *live, const struct plan *plan)
{
	struct error error;

	if (!load_switch_engine(live, plan, &error) || !switch_engine_is_cheap(live, plan)) {
		unload_switch_engine(live);
		return false;
	}
	live->last_dropped_id = live->engine.tracking.next_id;
	followed_tasks_done(&live->engine);
	live->engine = (struct followed_tasks){ .processes = NULL };
	live->follows_tasks = false;
	switch_engine_start(live->switches, live->targets, live->source.wants,
			    live->last_dropped_id);
	return true;
}

static void move_to_task_engine(struct live *live, const struct plan *plan)
{
	live->last_dropped_id = switch_engine_task_table(live->switches)->next_id;
	unload_switch_engine(live);
	cgroups_forget_counts(&live->cgroups);
	start_task_engine(live, live->targets, plan);
}

static void set_plan(struct source *source, const struct plan *plan)
{
	struct live *live = (struct live *)source;

	close_counters(live);
	health_done(&live->health);
	if (live->weighs_engines && !live->switches && move_to_switch_engine(live, plan))
		return;
	prepare_own_sets(live, plan);
	reopen_counters(live);
	if (live->weighs_engines && live->switches && live->sets[SCOPE_TASK].uses_core &&
	    switch_engine_is_loaded(live->switches) && !switch_engine_is_cheap(live, plan))
		move_to_task_engine(live, plan);
}

static struct live *prepare_live(const struct collector_wants *wants)
{
	static const struct source_ops ops = { set_plan,  take_tick, describe, service,
					       make_room, finished,  free_live };
	struct live *live = xcalloc(1, sizeof(*live));

	live->source = (struct source){ &ops, wants };
	load_read(&live->load, kernel_root());
	core_pmus_read(&live->cores, kernel_root());
	cgroups_init(&live->cgroups, wants);
	live->descriptors = claim_descriptors();
	live->boot_time_ns = clock_ns(CLOCK_REALTIME) - clock_ns(CLOCK_BOOTTIME);
	return live;
}

/* Opening counters can take tens of milliseconds, which are no part of the first interval. */
static void start_first_interval(struct live *live, const struct plan *plan)
{
	struct tick discarded = { 0 };

	tick_reset(&discarded, plan);
	if (!live->switches)
		tick_cgroups(live, &discarded);
	load_read(&live->load, kernel_root());
	cpus_tick(&live->cpus, &live->load, &discarded);
	tick_done(&discarded);
	live->ticked_at = counter_clock_ns();
	live->own_cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
}

static bool check_machine(const struct live *live, const struct plan *plan, struct error *error)
{
	if (!live->load.cpus.len ||
	    (plan->scopes & SCOPE_BIT(SCOPE_TASK) && !proc_matches_namespace()))
		return fail(error,
			    "/proc is missing, or belongs to another PID namespace (mount this "
			    "one's: `mount -t proc proc /proc`, or `unshare --mount-proc`)");
	return !live->source.wants->only_cgroups || live->cgroups.mount.kind != CGROUP_NONE ||
	       fail(error,
		    "no cgroup hierarchy is mounted (try `mount -t cgroup2 cgroup2 /sys/fs/cgroup`)");
}

struct source *live_new(enum engine_kind engine, const struct targets *targets,
			const struct collector_wants *wants, const struct plan *plan,
			struct error *error)
{
	struct live *live = prepare_live(wants);

	if (!check_machine(live, plan, error) ||
	    !choose_engine(live, engine, targets, plan, error)) {
		free_live(&live->source);
		return NULL;
	}
	live->targets = targets;
	/* A command's descendants could not be handed from one engine to the other. */
	live->weighs_engines = engine == ENGINE_AUTO && live->choice.switch_can_run &&
			       targets_are_all(targets) && plan->max_switch_cost > 0;
	if (live->switches)
		switch_engine_start(live->switches, targets, wants, 0);
	else
		start_task_engine(live, targets, plan);
	start_first_interval(live, plan);
	return &live->source;
}

const struct engine_choice *live_engine(const struct source *source)
{
	return &((const struct live *)source)->choice;
}

struct engine_choice live_try_engines(const struct plan *plan)
{
	struct collector_wants wants = { .view = SCOPE_TASK };
	struct targets all = { .command = 0 };
	struct live *live = prepare_live(&wants);
	struct engine_choice choice = { ENGINE_TASK, false, "/proc is missing" };
	struct error error;

	if (live->load.cpus.len && choose_engine(live, ENGINE_AUTO, &all, plan, &error))
		choice = live->choice;
	free_live(&live->source);
	return choice;
}

bool live_has_hardware_column(const struct plan *plan, enum scope scope)
{
	struct counter_set sets[SCOPE_COUNT];
	struct health health = { .counts_tasks = false };
	struct core_pmus cores;
	bool found = false;

	core_pmus_read(&cores, kernel_root());
	prepare_sets(sets, plan, &cores, &health, ENGINE_TASK);
	vec_each(column, &plan->columns[scope]) {
		bool hardware = false, whole = true;

		for (size_t i = 0; i < plan->counters.len; i++) {
			if (!plan_uses_counter(plan, *column, scope, i))
				continue;
			hardware |= plan->counters.items[i].event.class == EVENT_CORE;
			whole &= sets[scope].members[i].status == PTOP_EXACT;
			/* Whatever starves a task's counters still takes turns with a CPU's. */
			whole &= !health.counters.items[i].never_runs ||
				 probe_open(&plan->counters.items[i].event, SCOPE_CPU, &cores)
						 .finding == FOUND_OK;
		}
		found |= hardware && whole;
	}
	free_sets(sets);
	health_done(&health);
	return found;
}
