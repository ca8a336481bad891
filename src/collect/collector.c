#include "collect/collector.h"

#include <stdio.h>
#include <sys/param.h>

#include "collect/cgroup_inputs.h"
#include "collect/health.h"
#include "collect/machine.h"
#include "collect/task_bytes.h"
#include "collect/task_fields.h"
#include "counter/kernel.h"
#include "counter/probe.h"
#include "host/proc.h"
#include "model/model.h"
#include "process/descriptors.h"
#include "util/clock.h"
#include "util/text.h"

/* For /proc files, user lookups, the terminal and the like. */
#define SPARE_DESCRIPTORS 12

struct collector {
	struct machine machine;
	struct engine *engine;
	struct engine_choice choice;
	struct health health;
	struct task_bytes bytes;
	struct task_fields fields;
	struct cgroup_pressure pressure;
	struct system_files system;
	bool weighs_engines;      /* it chooses again for each plan, whose events set the costs */
	uint64_t last_dropped_id; /* a replaced engine's last task, until a tick reports it */
	unsigned reopenings;
	uint64_t ticked_at, own_cpu_ns, boot_time_ns;
};

static size_t claim_descriptors(void)
{
	return (size_t)excess(descriptors_raise_limit(),
			      proc_open_descriptors() + SPARE_DESCRIPTORS);
}

static void prepare_sets(struct counter_set sets[SCOPE_COUNT], const struct plan *plan,
			 const struct core_pmus *cores, struct health *health,
			 enum engine_kind engine, const struct counter_set *in_use)
{
	counter_set_init_for(&sets[SCOPE_TASK], plan, SCOPE_TASK, SCOPE_BIT(SCOPE_TASK), cores);
	counter_set_init_for(&sets[SCOPE_CPU], plan, SCOPE_CPU,
			     engine == ENGINE_SWITCH ? ALL_SCOPES : SCOPE_BIT(SCOPE_CPU), cores);
	health_examine(health, sets, in_use);
}

static void free_sets(struct counter_set sets[SCOPE_COUNT])
{
	for (int scope = 0; scope < SCOPE_COUNT; scope++)
		counter_set_done(&sets[scope]);
}

static bool tasks_expect_counters(const struct collector *collector)
{
	return collector->choice.engine == ENGINE_TASK && !collector->machine.wants->cgroups;
}

static void prepare_for(struct collector *collector, enum engine_kind engine,
			const struct plan *plan)
{
	struct machine *machine = &collector->machine;

	collector->choice.engine = engine;
	if (plan->inputs & WAIT_INPUTS || (machine->wants->cgroups && plan->inputs & CGROUP_INPUTS))
		quotas_start(&machine->quotas);
	collector->health.counts_tasks = tasks_expect_counters(collector);
	prepare_sets(machine->sets, plan, &machine->cores, &collector->health, engine, NULL);
}

static void close_counters(struct collector *collector)
{
	if (collector->engine)
		collector->engine->ops->detach(collector->engine);
	cpus_close(&collector->machine.cpus);
	free_sets(collector->machine.sets);
}

static void explain(struct collector *collector, const char *brief, const char *reason,
		    const char *detail)
{
	struct engine_choice *choice = &collector->choice;

	text_copy(choice->brief, sizeof(choice->brief), brief);
	snprintf(choice->reason, sizeof(choice->reason), "%s%s", reason, detail);
}

static bool reopen_counters(struct collector *collector)
{
	struct error error;
	bool attached = collector->engine->ops->attach(collector->engine, &error);

	if (!attached)
		explain(collector, "stopped", "it cannot count these events: ", error.text);
	return attached;
}

/*
 * In a VM each access to a PMU register traps, and the task engine makes several times as many.
 * So with hardware events, going over the limit is no reason to take it unless it is cheaper.
 */
static bool is_cheap(struct collector *collector, struct engine *switch_engine)
{
	const struct counter_set *tasks = &collector->machine.sets[SCOPE_TASK];
	struct engine_choice *choice = &collector->choice;
	struct switch_cost cost = switch_engine_measure(switch_engine);
	double limit = tasks->plan->max_switch_cost;
	bool within = cost.machine_share <= limit, cheap = within;

	snprintf(choice->reason, sizeof(choice->reason),
		 "reading counters at each switch takes %.0f ns, about %.2f%% of the machine, "
		 "which is %s the limit of %g%%",
		 cost.ns_each, cost.machine_share, within ? "within" : "over", limit);
	if (!within && limit > 0 && tasks->uses_core) {
		double other_ns = task_engine_switch_ns(&collector->machine);

		cheap = cost.ns_each <= other_ns;
		text_append(choice->reason, sizeof(choice->reason),
			    ", %s counters on each thread take %.0f ns", cheap ? "but" : "and",
			    other_ns);
	}
	snprintf(choice->brief, sizeof(choice->brief),
		 cheap ? "%.0f ns per switch" : "BPF too costly", cost.ns_each);
	return cheap;
}

/* Closes all counters and gives NULL if it cannot run, or with `if_cheap` costs too much. */
static struct engine *load_switch_engine(struct collector *collector, const struct plan *plan,
					 bool if_cheap, struct error *error)
{
	struct engine *engine = NULL;
	struct event clock;

	event_parse(&clock, "cpu-clock", error);
	if (probe_open(&clock, SCOPE_CPU, &collector->machine.cores).finding == FOUND_OK) {
		prepare_for(collector, ENGINE_SWITCH, plan);
		engine = switch_engine_new(&collector->machine, error);
	} else {
		error_set(error,
			  "this user may not count whole CPUs (it takes root, or CAP_PERFMON "
			  "with CAP_BPF)");
	}
	collector->choice.switch_can_run = engine;
	if (engine && (!if_cheap || is_cheap(collector, engine)))
		return engine;
	if (engine) {
		engine->ops->free(engine);
	} else {
		error_prefix(error, "the switch engine cannot run: ");
		explain(collector, "no BPF", error->text, "");
	}
	close_counters(collector);
	collector->choice.engine = ENGINE_TASK;
	return NULL;
}

static struct engine *load_task_engine(struct collector *collector, const struct plan *plan)
{
	prepare_for(collector, ENGINE_TASK, plan);
	return task_engine_new(&collector->machine);
}

/* Task ids are never reused, so a new engine goes on from the last of the one that it replaces. */
static void start_engine(struct collector *collector, struct engine *engine)
{
	if (collector->engine) {
		engine->last_task_id = collector->last_dropped_id = collector->engine->last_task_id;
		collector->engine->ops->free(collector->engine);
	}
	collector->engine = engine;
	engine->ops->start(engine);
}

void collector_set_plan(struct collector *collector, const struct plan *plan)
{
	enum engine_kind kind = collector->choice.engine;
	bool weighs = collector->weighs_engines && !collector->machine.wants->keeps_engine;
	struct engine *other = NULL;
	struct error error;

	close_counters(collector);
	health_done(&collector->health);
	if (weighs && kind == ENGINE_TASK)
		other = load_switch_engine(collector, plan, true, &error);
	if (!other) {
		prepare_for(collector, kind, plan);
		if (reopen_counters(collector) && weighs && kind == ENGINE_SWITCH &&
		    collector->machine.sets[SCOPE_TASK].uses_core &&
		    !is_cheap(collector, collector->engine)) {
			close_counters(collector);
			other = load_task_engine(collector, plan);
		}
	}
	if (other)
		start_engine(collector, other);
}

static void pause_cpus(struct collector *collector, bool paused)
{
	const struct machine *machine = &collector->machine;

	if (machine->sets[SCOPE_CPU].uses_core && paused != machine->cpus.paused)
		collector->engine->ops->pause_cpus(collector->engine, paused);
}

static void pause_own_thread(struct collector *collector, bool paused)
{
	if (collector->engine->ops->pause_own_thread)
		collector->engine->ops->pause_own_thread(collector->engine, paused);
}

void collector_pause(struct collector *collector, bool paused)
{
	pause_cpus(collector, paused);
	pause_own_thread(collector, paused);
}

/* On x86, a core PMU lists only those of its CPUs that are online. Gives whether a type is new. */
static bool follow_core_types(struct machine *machine)
{
	bool same_cpus = machine->load.cpus.len == cpus_online(&machine->cpus), new_type = false;
	struct core_pmus now;

	if (machine->cores.count < 2)
		return false;
	vec_each(times, &machine->load.cpus)
		same_cpus &= core_pmus_type_of(&machine->cores, times->cpu) != NULL;
	if (same_cpus)
		return false;
	core_pmus_read(&now, kernel_root());
	if (now.count != machine->cores.count)
		return false;
	for (size_t i = 0; i < now.count; i++)
		new_type |= pmu_has_cpus(&now.pmus[i]) && !pmu_has_cpus(&machine->cores.pmus[i]);
	machine->cores = now;
	return new_type;
}

/* Probes the counters again, and reopens them if any has appeared, vanished or been regrouped. */
static void reexamine(struct collector *collector, bool new_core_type, struct tick *tick)
{
	struct machine *machine = &collector->machine;
	struct counter_set sets[SCOPE_COUNT];

	collector_pause(collector, true);
	prepare_sets(sets, machine->sets[SCOPE_TASK].plan, &machine->cores, &collector->health,
		     collector->choice.engine, &machine->sets[SCOPE_TASK]);
	collector_pause(collector, false);
	if (!new_core_type && counter_set_equal(&sets[SCOPE_TASK], &machine->sets[SCOPE_TASK]) &&
	    counter_set_equal(&sets[SCOPE_CPU], &machine->sets[SCOPE_CPU])) {
		free_sets(sets);
		return;
	}
	/* A counter that has stopped counting did so in the interval that was just read. */
	for (int scope = 0; scope < SCOPE_COUNT; scope++)
		for (size_t i = 0; i < tick->counters[scope].len; i++)
			if (sets[scope].members[i].status > PTOP_EXACT &&
			    sets[scope].members[i].status != PTOP_DENIED)
				tick->counters[scope].items[i].status =
					sets[scope].members[i].status;
	close_counters(collector);
	memcpy(machine->sets, sets, sizeof(sets));
	reopen_counters(collector);
	collector->reopenings++;
}

/* Adds the inputs that are the same whichever engine counts. */
static void add_inputs_from_files(struct collector *collector, struct tick *tick)
{
	struct machine *machine = &collector->machine;
	const struct collector_wants *wants = machine->wants;
	const struct plan *plan = machine->sets[SCOPE_TASK].plan;
	const struct task *known = wants->model ? model_tasks(wants->model) : NULL;

	if (wants->cgroups && plan->inputs & CGROUP_INPUTS) {
		quotas_start(&machine->quotas);
		cgroup_inputs_tick(&collector->pressure, &machine->quotas, &machine->cgroups.mount,
				   tick);
	} else {
		cgroup_pressure_done(&collector->pressure);
	}
	if ((plan->inputs & WAIT_INPUTS) == INPUT_BIT(INPUT_RUN_DELAY))
		quotas_look_up_waiting(&machine->quotas, known, tick);
	quotas_report(&machine->quotas, tick);
	task_bytes_tick(&collector->bytes, plan, wants, known, tick);
	task_fields_fill(&collector->fields, wants, tick);
}

void collector_tick(struct collector *collector, struct tick *tick)
{
	struct machine *machine = &collector->machine;
	uint64_t own_cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);

	tick_reset(tick, machine->sets[SCOPE_TASK].plan);
	tick->last_dropped_id = collector->last_dropped_id;
	collector->last_dropped_id = 0;
	load_read(&machine->load, kernel_root());
	bool new_core_type = follow_core_types(machine);
	uint64_t now = counter_clock_ns();

	tick->summary = (struct tick_summary){
		.time_ns = clock_ns(CLOCK_REALTIME),
		.boot_time_ns = collector->boot_time_ns,
		.interval_ns = now - collector->ticked_at,
		.own_cpu_ns = own_cpu_ns - collector->own_cpu_ns,
		.engine = collector->engine->ops->name,
		.engine_reason = collector->choice.reason,
		.engine_brief = collector->choice.brief,
		.taking_turns = machine->turns.active || machine->turns.for_sampler,
	};
	if (machine->wants->system)
		tick->summary.system = system_read(&collector->system, kernel_root());
	collector->ticked_at = now;
	collector->own_cpu_ns = own_cpu_ns;
	for (int scope = 0; scope < SCOPE_COUNT; scope++)
		counter_set_report(&machine->sets[scope], tick);
	collector->engine->ops->tick(collector->engine, tick);
	add_inputs_from_files(collector, tick);
	collector->health.counts_tasks = tasks_expect_counters(collector);
	if (health_review(&collector->health, machine->sets, tick) || new_core_type)
		reexamine(collector, new_core_type, tick);
	tick->summary.reopenings = collector->reopenings;
}

void collector_describe(struct collector *collector, struct tick *tick)
{
	tick_reset(tick, collector->machine.sets[SCOPE_TASK].plan);
	collector->engine->ops->describe(collector->engine, tick);
	task_fields_fill(&collector->fields, collector->machine.wants, tick);
}

uint64_t collector_service(struct collector *collector)
{
	struct machine *machine = &collector->machine;
	uint64_t engine_due = collector->engine->ops->service(collector->engine);
	uint64_t turn_due = turns_service(&machine->turns, &machine->cpus, machine->wants);

	pause_cpus(collector, machine->turns.paused);
	if (turns_retry_is_due(&machine->turns)) {
		pause_own_thread(collector, true);
		turns_retry(&machine->turns, &machine->sets[SCOPE_TASK]);
		pause_own_thread(collector, false);
	}
	return MIN(engine_due, turn_due);
}

bool collector_finished(const struct collector *collector)
{
	return collector->engine->ops->finished(collector->engine);
}

void collector_free(struct collector *collector)
{
	if (!collector)
		return;
	if (collector->engine)
		collector->engine->ops->free(collector->engine);
	cgroups_done(&collector->machine.cgroups);
	quotas_done(&collector->machine.quotas);
	cgroup_pressure_done(&collector->pressure);
	task_bytes_done(&collector->bytes);
	system_close(&collector->system);
	cpus_done(&collector->machine.cpus);
	load_done(&collector->machine.load);
	free_sets(collector->machine.sets);
	health_done(&collector->health);
	free(collector);
}

static struct collector *allocate(const struct targets *targets,
				  const struct collector_wants *wants)
{
	struct collector *collector = xcalloc(1, sizeof(*collector));
	struct machine *machine = &collector->machine;

	machine->targets = targets;
	machine->wants = wants;
	collector->bytes.all_are_new = targets->command;
	load_read(&machine->load, kernel_root());
	core_pmus_read(&machine->cores, kernel_root());
	cgroups_init(&machine->cgroups, wants);
	machine->descriptors = claim_descriptors();
	collector->boot_time_ns = clock_ns(CLOCK_REALTIME) - clock_ns(CLOCK_BOOTTIME);
	return collector;
}

static bool check_machine(const struct machine *machine, const struct plan *plan,
			  struct error *error)
{
	if (!machine->load.cpus.len ||
	    (plan->scopes & SCOPE_BIT(SCOPE_TASK) && !proc_matches_namespace()))
		return fail(error,
			    "/proc is missing, or belongs to another PID namespace (mount this "
			    "one's: `mount -t proc proc /proc`, or `unshare --mount-proc`)");
	return !machine->wants->only_cgroups || machine->cgroups.mount.kind != CGROUP_NONE ||
	       fail(error,
		    "no cgroup hierarchy is mounted (try `mount -t cgroup2 cgroup2 /sys/fs/cgroup`)");
}

/* NULL only if the switch engine was asked for, and cannot run. */
static struct engine *choose_engine(struct collector *collector, enum engine_kind wanted,
				    const struct plan *plan, struct error *error)
{
	struct engine *engine = NULL;

	if (wanted != ENGINE_AUTO)
		explain(collector, "chosen", "it was asked for", "");
	else if (collector->machine.targets->pids.len)
		explain(collector, "for -p", "-p needs counters on its own threads only", "");
	else if (!(plan->scopes & SCOPE_BIT(SCOPE_TASK)))
		explain(collector, "no tasks", "no tasks are counted", "");
	else
		engine = load_switch_engine(collector, plan, true, error);
	if (wanted == ENGINE_SWITCH)
		return load_switch_engine(collector, plan, false, error);
	return engine ? engine : load_task_engine(collector, plan);
}

/* Opening counters can take tens of milliseconds, which are no part of the first interval. */
static void start_first_interval(struct collector *collector, const struct plan *plan)
{
	struct machine *machine = &collector->machine;
	struct tick discarded = { 0 };
	unsigned openings = machine->cpus.openings;

	tick_reset(&discarded, plan);
	load_read(&machine->load, kernel_root());
	cpus_tick(&machine->cpus, &machine->load, &discarded);
	tick_done(&discarded);
	/* A reopened counter's first count is anyone's, so it is taken before a command runs. */
	if (machine->cpus.openings != openings)
		collector->engine->ops->service(collector->engine);
	collector->ticked_at = counter_clock_ns();
	collector->own_cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
}

struct collector *collector_new(enum engine_kind wanted, const struct targets *targets,
				const struct collector_wants *wants, const struct plan *plan,
				struct error *error)
{
	struct collector *collector = allocate(targets, wants);
	struct engine *engine = check_machine(&collector->machine, plan, error)
					? choose_engine(collector, wanted, plan, error)
					: NULL;

	if (!engine) {
		collector_free(collector);
		return NULL;
	}
	/* A command's descendants could not be handed from one engine to the other. */
	collector->weighs_engines = wanted == ENGINE_AUTO && collector->choice.switch_can_run &&
				    targets_are_all(targets) && plan->max_switch_cost > 0;
	start_engine(collector, engine);
	start_first_interval(collector, plan);
	return collector;
}

const struct engine_choice *collector_engine(const struct collector *collector)
{
	return &collector->choice;
}

struct engine_choice collector_try_engines(const struct plan *plan)
{
	struct collector_wants wants = { .view = SCOPE_TASK };
	struct targets all = { .command = 0 };
	struct collector *collector = allocate(&all, &wants);
	struct engine_choice choice = { .engine = ENGINE_TASK, .reason = "/proc is missing" };
	struct error error;

	if (collector->machine.load.cpus.len) {
		collector->engine = load_switch_engine(collector, plan, true, &error);
		choice = collector->choice;
	}
	collector_free(collector);
	return choice;
}

bool plan_has_working_hardware(const struct plan *plan, enum scope scope)
{
	struct counter_set sets[SCOPE_COUNT];
	struct health health = { .counts_tasks = false };
	struct core_pmus cores;
	bool found = false;

	core_pmus_read(&cores, kernel_root());
	prepare_sets(sets, plan, &cores, &health, ENGINE_TASK, NULL);
	vec_each(column, &plan->columns[scope]) {
		bool hardware = false, whole = true;

		for (size_t i = 0; i < plan->counters.len; i++) {
			if (!plan_uses_counter(plan, *column, scope, i))
				continue;
			hardware |= plan->counters.items[i].event.class == EVENT_CORE;
			whole &= sets[scope].members[i].status == PTOP_EXACT;
			/* Other programs can starve a task's groups, but not a CPU's. */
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
