#include "collect/inherit/inputs.h"

#include "host/proc.h"
#include "util/clock.h"

#define TIMES (INPUT_BIT(INPUT_USER_TIME) | INPUT_BIT(INPUT_SYSTEM_TIME))
#define SWITCHES (INPUT_BIT(INPUT_VOLUNTARY_SWITCHES) | INPUT_BIT(INPUT_FORCED_SWITCHES))

static struct input_totals totals_of_thread(pid_t tid, unsigned wanted)
{
	struct input_totals totals = { 0 };
	uint64_t *values = totals.values;
	struct proc_stat stat;
	uint64_t cpu_ns;

	if (!proc_matches_namespace())
		return totals;
	if (wanted & TIMES && proc_read_stat(tid, tid, &stat)) {
		values[INPUT_USER_TIME] = stat.user_ns;
		values[INPUT_SYSTEM_TIME] = stat.system_ns;
		totals.known |= TIMES;
	}
	if (wanted & SWITCHES && proc_read_switches(tid, tid, &values[INPUT_VOLUNTARY_SWITCHES],
						    &values[INPUT_FORCED_SWITCHES]))
		totals.known |= SWITCHES;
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
		totals.known = TIMES | INPUT_BIT(INPUT_CPU_TIME);
		totals.values[INPUT_USER_TIME] = times->user_ns;
		totals.values[INPUT_SYSTEM_TIME] = times->system_ns;
		/* Idle time is measured exactly, and busy time only sampled. */
		totals.values[INPUT_CPU_TIME] = now_ns() - times->unused_ns;
	}
	return totals;
}

static struct input_totals totals_now(const struct target_inputs *self, const struct load *load)
{
	if (!self->setup->inputs || self->target.in_cgroup)
		return (struct input_totals){ 0 };
	if (self->target.cpu < 0)
		return totals_of_thread(self->target.pid, self->setup->inputs);
	return load ? totals_of_cpu(self->target.cpu, load) : (struct input_totals){ 0 };
}

void target_inputs_open(struct target_inputs *self, const struct inherit_setup *setup,
			struct group_target target)
{
	*self = (struct target_inputs){ .setup = setup, .target = target };
	if (!setup->inputs || setup->clock.status != PTOP_EXACT)
		return;
	self->tree_clock = group_open(&setup->clock, 1, &setup->cores, target);
	target.inherit = false;
	if (self->target.inherit)
		self->own_clock = group_open(&setup->clock, 1, &setup->cores, target);
}

void target_inputs_close(struct target_inputs *self)
{
	group_close(self->tree_clock);
	group_close(self->own_clock);
	self->tree_clock = self->own_clock = NULL;
}

int target_inputs_error(const struct target_inputs *self)
{
	return self->tree_clock ? group_open_error(self->tree_clock) : 0;
}

/* The thread's own clock starts first and is read last, so alone it is never the smaller. */
void target_inputs_start(struct target_inputs *self, const struct load *load, uint64_t missed_ns)
{
	self->first = totals_now(self, load);
	self->missed_ns = missed_ns;
	if (missed_ns) /* all that it has done so far belongs to the count */
		memset(self->first.values, 0, sizeof(self->first.values));
	self->last = self->first;
	if (self->own_clock && !self->target.enable_on_exec)
		group_enable(self->own_clock, true);
	if (self->tree_clock && !self->target.enable_on_exec)
		group_enable(self->tree_clock, true);
}

static struct reading read_clock(struct group *clock)
{
	struct reading reading = { .status = PTOP_NOT_SUPPORTED };

	if (clock)
		group_read(clock, &reading);
	return reading;
}

static bool children_ran(struct target_inputs *self)
{
	uint64_t before = self->children_ns;

	if (!self->target.inherit)
		return false;
	self->own_ns += read_clock(self->own_clock).enabled;
	if (self->tree_ns > self->own_ns + before)
		self->children_ns = self->tree_ns - self->own_ns;
	return self->children_ns > before;
}

void target_inputs_read(struct target_inputs *self, const struct load *load,
			struct reading *readings)
{
	struct reading clock = read_clock(self->tree_clock);
	/* Some kernels leave a cgroup's enabled time short, though its clock counts. */
	uint64_t time = (self->target.in_cgroup ? clock.raw : clock.enabled) + self->missed_ns;

	self->tree_ns += clock.enabled;
	self->missed_ns = 0;
	bool whole = !children_ran(self);
	struct input_totals now = totals_now(self, load);

	for (int i = 0; i < INPUT_COUNT; i++) {
		bool known = now.known & self->last.known & INPUT_BIT(i);

		if (clock.status != PTOP_EXACT)
			readings[i] = reading_unknown(PTOP_NOT_SUPPORTED, 0);
		else if (known && whole)
			readings[i] =
				reading_whole(excess(now.values[i], self->last.values[i]), time);
		else if (time)
			readings[i] = reading_unknown(PTOP_UNMONITORED, time);
		else
			readings[i] = reading_whole(0, 0);
	}
	if (clock.status == PTOP_EXACT && (self->target.cpu < 0 || self->target.in_cgroup))
		readings[INPUT_CPU_TIME] = reading_whole(time, time);
	self->last = now;
}

void target_inputs_take_usage(const struct target_inputs *self, const struct command_usage *usage,
			      struct reading *totals)
{
	const uint64_t *before_exec = self->first.values;
	uint64_t time = self->tree_ns;

	if (!time)
		return;
	totals[INPUT_USER_TIME] = reading_whole(usage->user_ns, time);
	totals[INPUT_SYSTEM_TIME] = reading_whole(usage->system_ns, time);
	totals[INPUT_VOLUNTARY_SWITCHES] = reading_whole(
		excess(usage->voluntary_switches, before_exec[INPUT_VOLUNTARY_SWITCHES]), time);
	totals[INPUT_FORCED_SWITCHES] = reading_whole(
		excess(usage->forced_switches, before_exec[INPUT_FORCED_SWITCHES]), time);
}
