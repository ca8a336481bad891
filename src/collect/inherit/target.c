#include "collect/inherit/target.h"

#include <errno.h>

#include "host/proc.h"
#include "util/clock.h"

#define MARGIN_AFTER_CHANGE_OF_USER_NS (NS_PER_MS / 2)

struct counted_target *target_open(const struct inherit_setup *setup, struct group_target target)
{
	struct counted_target *self = xcalloc(1, sizeof(*self));

	target.stopped = true;
	struct group_target clocked = target_of_group(&setup->set, target, 0);

	*self = (struct counted_target){
		.setup = setup,
		.target = target,
		.groups = target_groups_open(&setup->set, target),
		.inputs_in_cgroup = clocked.in_cgroup,
	};
	if (!setup->inputs || setup->clock.status != PTOP_EXACT)
		return self;
	self->tree_clock = group_open(&setup->clock, 1, &setup->cores, clocked);
	clocked.inherit = false;
	if (target.inherit)
		self->own_clock = group_open(&setup->clock, 1, &setup->cores, clocked);
	return self;
}

static void close_counters(struct counted_target *self)
{
	target_groups_close(self->groups);
	group_close(self->tree_clock);
	group_close(self->own_clock);
	self->groups = NULL;
	self->tree_clock = self->own_clock = NULL;
}

void target_free(struct counted_target *self)
{
	close_counters(self);
	free(self->latest);
	free(self->total);
	free(self);
}

int target_open_error(const struct counted_target *self, size_t *counter)
{
	const struct counter_set *set = &self->setup->set;

	for (size_t i = 0; i < set->plan->groups.len; i++) {
		const struct group *group = self->groups->items[i];
		int error = group ? group_open_error(group) : ENOMEM;
		enum ptop_status status = status_of_open_error(error);
		/* It is no failure if one core type lacks an event, or a thread has ended. */
		bool unexplained = status == PTOP_NOT_SUPPORTED && set->cores->count < 2 &&
				   (error != ENODEV || self->target.cpu != ANY_CPU);

		*counter = set->plan->groups.items[i].first;
		if (error && (status == PTOP_DENIED || status == PTOP_UNMONITORED || unexplained))
			return error;
	}
	*counter = 0;
	return self->tree_clock ? group_open_error(self->tree_clock) : 0;
}

static struct input_totals totals_of_thread(pid_t tid, unsigned wanted)
{
	struct input_totals totals = { 0 };
	uint64_t *values = totals.values;
	struct proc_stat stat;
	uint64_t cpu_ns;

	if (!proc_matches_namespace())
		return totals;
	if (wanted & TIME_INPUTS && proc_read_stat(tid, tid, &stat)) {
		values[INPUT_USER_TIME] = stat.user_ns;
		values[INPUT_SYSTEM_TIME] = stat.system_ns;
		totals.known |= TIME_INPUTS;
	}
	if (wanted & SWITCH_INPUTS &&
	    proc_read_switches(tid, tid, &values[INPUT_VOLUNTARY_SWITCHES],
			       &values[INPUT_FORCED_SWITCHES]))
		totals.known |= SWITCH_INPUTS;
	if (wanted & INPUT_BIT(INPUT_MIGRATIONS) &&
	    proc_read_migrations(tid, tid, &values[INPUT_MIGRATIONS]))
		totals.known |= INPUT_BIT(INPUT_MIGRATIONS);
	if (wanted & INPUT_BIT(INPUT_RUN_DELAY) && proc_has_schedstat() &&
	    proc_read_schedstat(tid, tid, &cpu_ns, &values[INPUT_RUN_DELAY]))
		totals.known |= INPUT_BIT(INPUT_RUN_DELAY);
	return totals;
}

static struct input_totals totals_of_cpu(int cpu, const struct load *load)
{
	struct input_totals totals = { 0 };

	vec_each(times, &load->cpus) {
		if (times->cpu != cpu)
			continue;
		totals.known = TIME_INPUTS | INPUT_BIT(INPUT_CPU_TIME);
		totals.values[INPUT_USER_TIME] = times->user_ns;
		totals.values[INPUT_SYSTEM_TIME] = times->system_ns;
		/* Idle time is measured exactly, and busy time only sampled. */
		totals.values[INPUT_CPU_TIME] = now_ns() - times->unused_ns;
	}
	return totals;
}

static struct input_totals totals_now(const struct counted_target *self, const struct load *load)
{
	if (!self->setup->inputs || self->inputs_in_cgroup || !self->counting)
		return (struct input_totals){ 0 };
	if (self->target.cpu < 0)
		return totals_of_thread(self->target.pid, self->setup->inputs);
	return load ? totals_of_cpu(self->target.cpu, load) : (struct input_totals){ 0 };
}

/* The thread's own clock starts first and is read last, so only children can exceed it. */
static void start_inputs(struct counted_target *self, const struct load *load)
{
	self->first_inputs = totals_now(self, load);
	self->unclocked_ns = self->missed_ns;
	if (self->missed_ns) /* all that it has done so far belongs to the count */
		memset(self->first_inputs.values, 0, sizeof(self->first_inputs.values));
	self->last_inputs = self->first_inputs;
	if (self->own_clock && !self->target.enable_on_exec)
		group_enable(self->own_clock, true);
	if (self->tree_clock && !self->target.enable_on_exec)
		group_enable(self->tree_clock, true);
}

void target_start(struct counted_target *self, const struct load *load)
{
	pid_t tid = self->target.pid;
	uint64_t delay_ns;

	self->counting = true;
	self->read_at = counter_clock_ns();
	if (!self->groups)
		return;
	self->has_cpu_time = tid != ANY_TASK && self->groups->descriptors &&
			     proc_matches_namespace() &&
			     proc_read_schedstat(tid, tid, &self->cpu_ns, &delay_ns) &&
			     proc_read_owner(tid, &self->uid);
	self->first_cpu_ns = self->cpu_ns;
	start_inputs(self, load);
	target_groups_start(self->groups);
	self->read_at = counter_clock_ns();
}

static void add_gap(const struct counted_target *self, uint64_t gap_ns, struct reading *readings)
{
	for (size_t i = 0; i < self->setup->set.plan->counters.len; i++)
		if (readings[i].status == PTOP_EXACT)
			readings[i].unwatched += gap_ns;
}

/*
 * When a task executes a set-user-id program, the kernel stops its counters and reports no error.
 * The only sign is CPU time that they did not see. Counters that work miss some time too, in each
 * context switch, exec and exit, so only a loss of over half is believed.
 */
static void mark_if_stopped(struct counted_target *self, uint64_t ran_ns, uint64_t margin_ns,
			    struct reading *readings)
{
	uint64_t missed_ns = excess(ran_ns, counter_set_time(&self->setup->set, readings));

	if (missed_ns <= margin_ns + ran_ns / 2)
		return;
	self->lost_counters = true;
	add_gap(self, missed_ns, readings);
}

static void check_thread_time(struct counted_target *self, struct reading *readings)
{
	pid_t tid = self->target.pid;
	uint64_t before_ns = self->cpu_ns, delay_ns;
	uid_t uid = self->uid;

	if (!self->has_cpu_time || !proc_read_schedstat(tid, tid, &self->cpu_ns, &delay_ns))
		return;
	proc_read_owner(tid, &uid);
	mark_if_stopped(self, excess(self->cpu_ns, before_ns),
			uid == self->uid ? CLOCK_LAG_NS : MARGIN_AFTER_CHANGE_OF_USER_NS, readings);
}

/* NULL while the CPU is offline. */
static struct target_groups *reopen_cpu(const struct counted_target *self)
{
	struct group_target target = self->target;

	if (!target.in_cgroup)
		return target_groups_open_cpu(&self->setup->set, target.cpu);
	target.stopped = false;
	struct target_groups *groups = target_groups_open(&self->setup->set, target);

	if (groups->descriptors || !groups->error)
		return groups;
	target_groups_close(groups);
	return NULL;
}

static void read_counters(struct counted_target *self, struct reading *readings)
{
	const struct counter_set *set = &self->setup->set;
	bool is_cpu = self->target.pid == ANY_TASK;

	if (!self->groups) {
		counter_set_unknown(set, self->counting ? PTOP_UNMONITORED : PTOP_EXACT,
				    self->counting ? counter_clock_ns() - self->read_at : 0,
				    readings);
	} else if (!target_groups_read(self->groups, readings) && is_cpu) {
		target_groups_close(self->groups);
		self->groups = NULL;
	}
	if (!self->groups && self->counting)
		self->groups = reopen_cpu(self);
	self->read_at = counter_clock_ns();
	check_thread_time(self, readings);
	add_gap(self, self->missed_ns, readings);
	self->missed_ns = 0;
}

static struct reading read_clock(struct group *clock)
{
	struct reading reading = { .status = PTOP_NOT_SUPPORTED };

	if (clock)
		group_read(clock, &reading);
	return reading;
}

static bool children_ran(struct counted_target *self)
{
	uint64_t before = self->children_ns;

	if (!self->target.inherit)
		return false;
	self->own_ns += read_clock(self->own_clock).enabled;
	if (self->tree_ns > self->own_ns + before)
		self->children_ns = self->tree_ns - self->own_ns;
	return self->children_ns > before;
}

/* Fills INPUT_COUNT readings with the changes since the last call. */
static void read_inputs(struct counted_target *self, const struct load *load,
			struct reading *readings)
{
	struct reading clock = read_clock(self->tree_clock);
	/* Some kernels leave a cgroup's enabled time short, though its clock counts. */
	uint64_t time = (self->inputs_in_cgroup ? clock.raw : clock.enabled) + self->unclocked_ns;

	self->tree_ns += clock.enabled;
	self->unclocked_ns = 0;
	bool whole = !children_ran(self);
	struct input_totals now = totals_now(self, load);

	for (int i = 0; i < INPUT_COUNT; i++) {
		bool known = now.known & self->last_inputs.known & INPUT_BIT(i);

		if (clock.status != PTOP_EXACT)
			readings[i] = reading_unknown(PTOP_NOT_SUPPORTED, 0);
		else if (known && whole)
			readings[i] = reading_whole(
				excess(now.values[i], self->last_inputs.values[i]), time);
		else if (time)
			readings[i] = reading_unknown(PTOP_UNMONITORED, time);
		else
			readings[i] = reading_whole(0, 0);
	}
	if (clock.status == PTOP_EXACT && (self->target.cpu < 0 || self->inputs_in_cgroup))
		readings[INPUT_CPU_TIME] = reading_whole(time, time);
	self->last_inputs = now;
}

static void extend(struct account **account, const struct counter_set *set,
		   const struct reading *rows)
{
	size_t count = set->core_types * plan_measures(set->plan);

	if (!*account)
		*account = xcalloc(1, sizeof(**account) + count * sizeof(*rows));
	(*account)->core_types = set->core_types;
	for (size_t i = 0; i < count; i++)
		reading_add(&(*account)->rows[i], &rows[i]);
}

void target_read(struct counted_target *self, const struct load *load)
{
	const struct counter_set *set = &self->setup->set;

	if (!self->groups && self->target.pid != ANY_TASK)
		return;
	struct reading *rows = xcalloc(set->core_types * plan_measures(set->plan), sizeof(*rows));

	read_counters(self, rows + INPUT_COUNT);
	read_inputs(self, load, rows);
	extend(&self->latest, set, rows);
	extend(&self->total, set, rows);
	free(rows);
}

void target_stop(struct counted_target *self, const struct load *load)
{
	/* Time on these clocks that the inputs do not cover would count as a gap. */
	if (self->tree_clock)
		group_enable(self->tree_clock, false);
	if (self->own_clock)
		group_enable(self->own_clock, false);
	target_read(self, load);
	if (self->groups)
		target_groups_stop(self->groups);
	self->counting = self->has_cpu_time = self->target.enable_on_exec = false;
	self->last_inputs.known = 0;
}

void target_retire(struct counted_target *self)
{
	target_read(self, NULL);
	close_counters(self);
}

void target_take_usage(struct counted_target *self, const struct command_usage *usage,
		       bool all_ended)
{
	const uint64_t *before_exec = self->first_inputs.values;
	struct reading *totals = self->total->rows;
	uint64_t time = self->tree_ns;

	if (self->groups->descriptors && !self->lost_counters)
		mark_if_stopped(self, excess(usage->user_ns + usage->system_ns, self->first_cpu_ns),
				CLOCK_LAG_NS, totals + INPUT_COUNT);
	if (!all_ended || !time)
		return;
	totals[INPUT_USER_TIME] = reading_whole(usage->user_ns, time);
	totals[INPUT_SYSTEM_TIME] = reading_whole(usage->system_ns, time);
	totals[INPUT_VOLUNTARY_SWITCHES] = reading_whole(
		excess(usage->voluntary_switches, before_exec[INPUT_VOLUNTARY_SWITCHES]), time);
	totals[INPUT_FORCED_SWITCHES] = reading_whole(
		excess(usage->forced_switches, before_exec[INPUT_FORCED_SWITCHES]), time);
}
