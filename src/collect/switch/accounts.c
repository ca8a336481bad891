#include "collect/switch/accounts.h"

#include <sys/param.h>

#include "util/clock.h"

/* Bounds the memory that a paused screen can gather for the CPU that it inspects. */
#define MAX_SLOTS_OF_A_CPU 20000

static const enum row_kind special_kinds[SPECIAL_ACCOUNTS] = { ROW_IDLE, ROW_OUTSIDE,
							       ROW_UNATTRIBUTED };

/* A column that is not read. */
enum {
	NOT_COUNTED_HERE = -1,
	IS_THE_TIME = -2,
	/* The model marks it in every task's row, so its readings stay empty. */
	ONLY_FOR_CPUS = -3,
};

/* A group with an event of any other PMU can be left waiting for a counter. */
static bool can_be_multiplexed(const struct plan *plan, const struct plan_group *group)
{
	for (size_t i = 0; i < group->count; i++)
		if (plan->counters.items[group->first + i].event.class != EVENT_SOFTWARE)
			return true;
	return false;
}

bool accounts_plan(struct accounts *accounts, struct switch_settings *settings, struct error *error)
{
	const struct counter_set *set = accounts->cpus->set;
	const struct plan *plan = set->plan;

	*settings = (struct switch_settings){
		.hierarchy = cgroups_hierarchy(accounts->cgroups),
		.with_times = !!(plan->inputs & TIME_INPUTS),
		.with_waits = !!(plan->inputs & WAIT_INPUTS),
		.with_causes = !!(plan->inputs & BUDGET_INPUTS),
	};
	accounts->waits.followed = settings->with_waits;
	accounts->waits.classified = settings->with_causes;
	task_table_forget_waits(accounts->table);
	accounts_forget_counts(accounts);
	accounts->columns.len = 0;
	for (size_t i = 0; i < plan->counters.len; i++) {
		const struct plan_group *group = &plan->groups.items[plan->counters.items[i].group];
		const struct member *member = &set->members[i];
		bool multiplexed = can_be_multiplexed(plan, group);
		int *column = vec_push(&accounts->columns);

		if (!(group->scopes & SCOPE_BIT(SCOPE_TASK))) {
			*column = ONLY_FOR_CPUS;
		} else if (member->status != PTOP_EXACT || member->pmu.package) {
			*column = NOT_COUNTED_HERE;
		} else if (event_is_clock(&member->event) && !multiplexed) {
			*column = IS_THE_TIME;
		} else if (settings->counters == SWITCH_MAX_COUNTERS) {
			return fail(error, "it reads at most %d events (ask for fewer)",
				    SWITCH_MAX_COUNTERS);
		} else {
			settings->multiplexed |= (__u64)multiplexed << settings->counters;
			*column = (int)settings->counters++;
		}
	}
	return true;
}

static uint64_t time_of(const struct accounts *accounts, const struct switch_slot *slot)
{
	return (uint64_t)((double)slot->time_ns * accounts->clock_rate);
}

static struct reading read_counter(const struct accounts *accounts, const struct switch_slot *slot,
				   size_t counter, bool core_was_paused)
{
	const struct counter_set *set = accounts->cpus->set;
	size_t group = set->plan->counters.items[counter].group;
	int column = accounts->columns.items[counter];
	uint64_t time = time_of(accounts, slot);

	if (column == NOT_COUNTED_HERE)
		return reading_unknown(PTOP_NOT_SUPPORTED, 0);
	if (column == IS_THE_TIME)
		return reading_whole(time, time);
	if (cpus_descriptor(accounts->cpus, (int)slot->cpu, counter) < 0) {
		bool other_core_type =
			set->cores->count > 1 && cpus_has_groups(accounts->cpus, (int)slot->cpu);

		/* One that names a core type is zero on the others; any other is missing. */
		if (other_core_type && counter_set_group_names_a_pmu(set, group))
			return reading_whole(0, time);
		return other_core_type
			       ? (struct reading){ .enabled = time, .status = PTOP_NOT_SUPPORTED }
			       : (struct reading){ .unwatched = time, .status = PTOP_EXACT };
	}
	uint64_t raw = slot->counters[column].value;
	double counted = (double)slot->counters[column].running_ns;
	double missed = (double)slot->counters[column].missed_ns;

	if (core_was_paused && counter_set_group_uses_core(set, group))
		return (struct reading){ .enabled = time, .status = PTOP_EXACT };
	/* The slot's time is by another clock than the counter's, so only their ratio is used. */
	uint64_t running =
		missed > 0 ? (uint64_t)((double)time * counted / (counted + missed)) : time;

	return (struct reading){ raw, time, raw ? MAX(running, 1) : running, .status = PTOP_EXACT };
}

static void read_slot(const struct accounts *accounts, const struct switch_slot *slot,
		      bool core_was_paused, struct reading *readings)
{
	uint64_t time = time_of(accounts, slot);

	readings[INPUT_CPU_TIME] = reading_whole(time, time);
	readings[INPUT_USER_TIME] = reading_whole(slot->user_ns, time);
	readings[INPUT_SYSTEM_TIME] = reading_whole(slot->system_ns, time);
	readings[INPUT_VOLUNTARY_SWITCHES] = reading_whole(slot->voluntary, time);
	readings[INPUT_FORCED_SWITCHES] = reading_whole(slot->forced, time);
	readings[INPUT_MIGRATIONS] = reading_unknown(PTOP_NOT_SUPPORTED, 0);
	for (size_t i = 0; i < accounts->columns.len; i++)
		if (accounts->columns.items[i] != ONLY_FOR_CPUS)
			readings[INPUT_COUNT + i] =
				read_counter(accounts, slot, i, core_was_paused);
}

/* NULL for a task that is none of the targets. */
static struct account **special_account(struct accounts *accounts, const struct switch_slot *slot)
{
	bool all = targets_are_all(accounts->table->targets);

	if (slot_is_overflow(slot) && (all || accounts->overflowed))
		return &accounts->special[ACCOUNT_UNATTRIBUTED];
	if (!all)
		return NULL;
	if (!slot->kernel_tid)
		return &accounts->special[ACCOUNT_IDLE];
	bool outside = slot->flags & SLOT_OUTSIDE ||
		       (slot->flags & SLOT_RELEASED && !proc_in_initial_namespace());

	return &accounts->special[outside ? ACCOUNT_OUTSIDE : ACCOUNT_UNATTRIBUTED];
}

static void set_waits(struct reading *readings, struct reading reading)
{
	for (int input = FIRST_SUMMED_INPUT; input < INPUT_COUNT; input++)
		if (WAIT_INPUTS & INPUT_BIT(input))
			readings[input] = reading;
}

/* A wait or a transfer belongs to no one CPU. */
static void post_to_cpu(struct accounts *accounts, struct sample sample,
			const struct reading *readings)
{
	size_t measures = INPUT_COUNT + accounts->columns.len;
	struct reading *copy = vec_extend(&accounts->on_cpu.readings, measures);

	*vec_push(&accounts->on_cpu.samples) = sample;
	memcpy(copy, readings, measures * sizeof(*readings));
	for (int input = 0; input < INPUT_COUNT; input++)
		if ((WAIT_INPUTS | BYTE_INPUTS) & INPUT_BIT(input))
			copy[input] = reading_unknown(PTOP_NOT_SUPPORTED, 0);
}

/* An interval that was partly drained before its CPU was chosen cannot be told whole. */
static void choose_cpu(struct accounts *accounts)
{
	const struct collector_wants *wants = accounts->table->wants;

	if (!accounts->has_posted || !wants->inspects_cpu ||
	    wants->inspected_cpu != accounts->on_cpu.cpu ||
	    accounts->on_cpu.samples.len > MAX_SLOTS_OF_A_CPU) {
		cpu_detail_clear(&accounts->on_cpu);
		accounts->on_cpu.known = wants->inspects_cpu && !accounts->has_posted;
		accounts->on_cpu.cpu = wants->inspected_cpu;
	}
	accounts->has_posted = true;
}

static void post_slot(struct accounts *accounts, const struct switch_slot *slot,
		      bool core_was_paused, struct reading *readings)
{
	size_t measures = INPUT_COUNT + accounts->columns.len;
	size_t core_type = core_pmus_index_of(accounts->cpus->set->cores, (int)slot->cpu);
	struct table_thread *thread =
		slot->kernel_tid ? task_table_take_slot(accounts->table, slot) : NULL;
	struct account **account = thread ? &thread->pending : special_account(accounts, slot);

	thread_waits_post(&accounts->waits, thread, slot);
	if (!slot->time_ns && !slot->gap_ns && slot->changed_ns) {
		/* It was only woken, or found waiting. */
		if (thread && !(slot->flags & SLOT_SURVEYED))
			account_add(account, 0, NULL, measures);
		return;
	}
	read_slot(accounts, slot, core_was_paused, readings);
	/* A thread's waits are filled in when the interval closes. */
	set_waits(readings,
		  thread ? (struct reading){ 0 } : reading_unknown(PTOP_NOT_SUPPORTED, 0));
	for (size_t i = INPUT_CPU_TIME; slot->gap_ns && i < measures; i++)
		if (readings[i].status == PTOP_EXACT)
			readings[i].unwatched += slot->gap_ns;
	if (account)
		account_add(account, core_type, readings, measures);
	if (account && accounts->on_cpu.known && (int)slot->cpu == accounts->on_cpu.cpu)
		post_to_cpu(accounts,
			    (struct sample){ thread ? ROW_THREAD
						    : special_kinds[account - accounts->special],
					     thread ? thread->id : 0,
					     .core_index = (uint8_t)core_type },
			    readings);
	if (!thread)
		set_waits(readings,
			  (struct reading){ .unwatched = slot->time_ns, .status = PTOP_EXACT });
	if (slot->kernel_tid)
		cgroups_post(accounts->cgroups, slot->cgroup, slot->parent_cgroup, core_type,
			     readings, measures);
}

static int compare_openings(const void *a, const void *b)
{
	return ORDER((*(const struct switch_slot *const *)a)->opened_ns,
		     (*(const struct switch_slot *const *)b)->opened_ns);
}

void accounts_post(struct accounts *accounts, const struct drained *drained, bool core_was_paused)
{
	struct reading *readings = xcalloc(INPUT_COUNT + accounts->columns.len, sizeof(*readings));
	VEC(const struct switch_slot *) slots = { 0 };

	accounts->overflowed |= drained->overflowed;
	choose_cpu(accounts);
	thread_waits_note_drain(&accounts->waits, drained->began_ns, drained->ended_ns);
	for (size_t i = 0; i < drained_count(drained); i++)
		if (drained_slot(drained, i)->closed_ns &&
		    !thread_waits_is_late(&accounts->waits, drained_slot(drained, i)))
			*vec_push(&slots) = drained_slot(drained, i);
	/* Sorted by time, parents precede their children, and a pid's old owner its new one. */
	vec_sort(&slots, compare_openings);
	vec_each(slot, &slots)
		post_slot(accounts, *slot, core_was_paused, readings);
	vec_each(exec, &accounts->early_execs)
		task_table_take_exec(accounts->table, exec);
	vec_free(&accounts->early_execs);
	vec_each(exec, &drained->execs)
		if (!task_table_take_exec(accounts->table, exec))
			*vec_push(&accounts->early_execs) = *exec;
	accounts->incomplete |= drained->incomplete;
	vec_free(&slots);
	free(readings);
}

static void forget(struct account **account)
{
	free(*account);
	*account = NULL;
}

void accounts_forget_counts(struct accounts *accounts)
{
	for (int i = 0; i < SPECIAL_ACCOUNTS; i++)
		forget(&accounts->special[i]);
	vec_each(process, &accounts->table->changed)
		vec_each(thread, &(*process)->threads)
			forget(&(*thread)->pending);
	cgroups_forget_counts(accounts->cgroups);
	cpu_detail_clear(&accounts->on_cpu);
	accounts->has_posted = false;
	thread_waits_restart(&accounts->waits, accounts->table);
}

void accounts_close(struct accounts *accounts, struct tick *tick)
{
	size_t first = tick->samples.len;

	tick->summary.some_unseen = accounts->overflowed || accounts->incomplete;
	/* The overflow slot also hid which tasks started and ended. */
	if (accounts->overflowed)
		task_table_scan(accounts->table);
	thread_waits_close(&accounts->waits, accounts->table, tick, !accounts->incomplete);
	task_table_report(accounts->table, tick);
	for (int i = 0; i < SPECIAL_ACCOUNTS; i++) {
		if (accounts->special[i])
			tick_add_samples(tick, (struct sample){ .kind = special_kinds[i] },
					 accounts->special[i]->rows,
					 accounts->special[i]->core_types);
		forget(&accounts->special[i]);
	}
	cgroups_report_posted(accounts->cgroups, tick);
	/* Any row may have had a share in what was lost. */
	for (size_t i = first * tick->measures;
	     (accounts->overflowed || accounts->incomplete) && i < tick->readings.len; i++)
		tick->readings.items[i].unwatched += tick->readings.items[i].enabled > 0;
	if (accounts->overflowed || accounts->incomplete)
		vec_each(reading, &accounts->on_cpu.readings)
			reading->unwatched += reading->enabled > 0;
	tick->on_cpu = accounts->on_cpu;
	accounts->on_cpu = (struct cpu_detail){ .known = false };
	accounts->has_posted = false;
	if (!accounts->waits.followed)
		tick->summary.missing_inputs |= INPUT_BIT(INPUT_RUN_DELAY);
	tick->summary.overflowed = accounts->overflowed;
	accounts->overflowed = accounts->incomplete = false;
}

void accounts_done(struct accounts *accounts)
{
	for (int i = 0; i < SPECIAL_ACCOUNTS; i++)
		forget(&accounts->special[i]);
	thread_waits_restart(&accounts->waits, accounts->table);
	vec_free(&accounts->early_execs);
	vec_free(&accounts->columns);
	cpu_detail_clear(&accounts->on_cpu);
}
