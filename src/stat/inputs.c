#include "stat/inputs.h"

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

static struct input_totals totals_now(const struct site_inputs *site, const struct load *load)
{
	if (!site->setup->inputs || site->target.in_cgroup)
		return (struct input_totals){ 0 };
	if (site->target.cpu < 0)
		return totals_of_thread(site->target.pid, site->setup->inputs);
	return load ? totals_of_cpu(site->target.cpu, load) : (struct input_totals){ 0 };
}

void site_inputs_open(struct site_inputs *site, const struct setup *setup,
		      struct group_target target)
{
	*site = (struct site_inputs){ .setup = setup, .target = target };
	if (!setup->inputs || setup->clock.status != PTOP_EXACT)
		return;
	site->family_clock = group_open(&setup->clock, 1, &setup->cores, target);
	target.inherit = false;
	if (site->target.inherit)
		site->own_clock = group_open(&setup->clock, 1, &setup->cores, target);
}

void site_inputs_close(struct site_inputs *site)
{
	group_close(site->family_clock);
	group_close(site->own_clock);
	site->family_clock = site->own_clock = NULL;
}

int site_inputs_error(const struct site_inputs *site)
{
	return site->family_clock ? group_open_error(site->family_clock) : 0;
}

/* The thread's own clock starts first and is read last, so alone it is never the smaller. */
void site_inputs_start(struct site_inputs *site, const struct load *load, uint64_t missed_ns)
{
	site->first = totals_now(site, load);
	site->missed_ns = missed_ns;
	if (missed_ns) /* all that it has done so far belongs to the count */
		memset(site->first.values, 0, sizeof(site->first.values));
	site->last = site->first;
	if (site->own_clock && !site->target.enable_on_exec)
		group_enable(site->own_clock, true);
	if (site->family_clock && !site->target.enable_on_exec)
		group_enable(site->family_clock, true);
}

static struct reading read_clock(struct group *clock)
{
	struct reading reading = { .status = PTOP_NOT_SUPPORTED };

	if (clock)
		group_read(clock, &reading);
	return reading;
}

static bool children_ran(struct site_inputs *site)
{
	uint64_t before = site->children_ns;

	if (!site->target.inherit)
		return false;
	site->own_ns += read_clock(site->own_clock).enabled;
	if (site->family_ns > site->own_ns + before)
		site->children_ns = site->family_ns - site->own_ns;
	return site->children_ns > before;
}

void site_inputs_read(struct site_inputs *site, const struct load *load, struct reading *readings)
{
	struct reading clock = read_clock(site->family_clock);
	/* Some kernels leave a cgroup's enabled time short, though its clock counts. */
	uint64_t time = (site->target.in_cgroup ? clock.raw : clock.enabled) + site->missed_ns;

	site->family_ns += clock.enabled;
	site->missed_ns = 0;
	bool whole = !children_ran(site);
	struct input_totals now = totals_now(site, load);

	for (int i = 0; i < INPUT_COUNT; i++) {
		bool known = now.known & site->last.known & INPUT_BIT(i);

		if (clock.status != PTOP_EXACT)
			readings[i] = reading_unknown(PTOP_NOT_SUPPORTED, 0);
		else if (known && whole)
			readings[i] =
				reading_whole(excess(now.values[i], site->last.values[i]), time);
		else if (time)
			readings[i] = reading_unknown(PTOP_UNMONITORED, time);
		else
			readings[i] = reading_whole(0, 0);
	}
	if (clock.status == PTOP_EXACT && (site->target.cpu < 0 || site->target.in_cgroup))
		readings[INPUT_CPU_TIME] = reading_whole(time, time);
	site->last = now;
}

void site_inputs_take_usage(const struct site_inputs *site, const struct command_usage *usage,
			    struct reading *totals)
{
	const uint64_t *before_exec = site->first.values;
	uint64_t time = site->family_ns;

	if (!time)
		return;
	totals[INPUT_USER_TIME] = reading_whole(usage->user_ns, time);
	totals[INPUT_SYSTEM_TIME] = reading_whole(usage->system_ns, time);
	totals[INPUT_VOLUNTARY_SWITCHES] = reading_whole(
		excess(usage->voluntary_switches, before_exec[INPUT_VOLUNTARY_SWITCHES]), time);
	totals[INPUT_FORCED_SWITCHES] = reading_whole(
		excess(usage->forced_switches, before_exec[INPUT_FORCED_SWITCHES]), time);
}
